#include "reducer/model/merge.hpp"

#include <algorithm>
#include <vector>

#include "reducer/model/rows.hpp"
#include "reducer/model/timeline_rows.hpp"

namespace laggard {
namespace {

template <class Row>
void merge_table(const ProfileTable<Row>& table, std::span<const Profile> profiles,
                 Profile& merged) {
  struct Keyed {
    RowKey key;
    const Row* row;
  };
  std::vector<Keyed> all;
  for (const Profile& profile : profiles) {
    for (const Row& row : table.of(profile)) {
      all.push_back({key_of(row), &row});
    }
  }
  std::ranges::stable_sort(all, {}, &Keyed::key);
  Rows<Row>& rows = table.of(merged);
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (index > 0 && all[index].key == all[index - 1].key) {
      merge_row(rows[rows.size() - 1], *all[index].row);
    } else {
      *rows.Add() = *all[index].row;
    }
  }
}

}  // namespace

Profile merge_profiles(std::span<const Profile> profiles) {
  Profile merged;
  for (const Profile& profile : profiles) {
    if (!merged.has_job() && profile.has_job()) {
      *merged.mutable_job() = profile.job();
    }
    merge_row(*merged.mutable_totals(), profile.totals());
    if (profile.has_timeline()) {
      merge_timeline(*merged.mutable_timeline(), profile.timeline());
    }
  }
  for_each_table([&](const auto& table) { merge_table(table, profiles, merged); });
  return merged;
}

}  // namespace laggard
