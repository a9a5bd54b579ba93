#include "reducer/model/timeline_rows.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <tuple>
#include <vector>

#include "reducer/model/timeline_bins.hpp"

namespace laggard {
namespace {

template <typename Row, typename Key>
void sort_timeline_rows(google::protobuf::RepeatedPtrField<Row>& rows, Key key) {
  std::sort(rows.pointer_begin(), rows.pointer_end(),
            [&](const Row* left, const Row* right) { return key(*left) < key(*right); });
}

TimelineRow sum_of_rows(const std::vector<TimelineRow*>& members) {
  if (members.size() == 1) {
    return std::move(*members.front());
  }
  TimelineRow group;
  group.set_first_rank(members.front()->first_rank());
  BinGrid grid;
  for (const TimelineRow* member : members) {
    group.set_first_rank(std::min(group.first_rank(), member->first_rank()));
    group.set_last_rank(std::max(group.last_rank(), member->last_rank()));
    group.set_ranks(group.ranks() + member->ranks());
    grid = grid.covering(grid_of(*member));
  }
  std::vector<Bin> bins(grid.count);
  for (const TimelineRow* member : members) {
    add_row(*member, grid, bins);
  }
  store_bins(bins, grid, group);
  return group;
}

// A rank that is no outlier in a part of the job is none in the whole, and a group's range depends
// on the highest rank alone. So the rows that remain do not depend on the order of merging.
void group_rows(Timeline& timeline) {
  std::uint64_t ranks = 0;
  std::uint32_t highest_rank = 0;
  for (const TimelineRow& row : timeline.rows()) {
    ranks += row.ranks();
    highest_rank = std::max(highest_rank, row.last_rank());
  }
  if (ranks <= kMaxTimelineRanks) {
    return;
  }
  sort_timeline_rows(*timeline.mutable_rows(), [](const TimelineRow& row) {
    const float share = std::isnan(row.useful_share()) ? 0 : row.useful_share();
    return std::tuple(row.ranks() != 1, share, row.first_rank());
  });
  const auto singles = static_cast<std::size_t>(
      std::ranges::count_if(timeline.rows(), [](const auto& row) { return row.ranks() == 1; }));
  const unsigned group_bits = std::bit_width(highest_rank / kMaxTimelineGroups);

  google::protobuf::RepeatedPtrField<TimelineRow> kept;
  std::map<std::uint32_t, std::vector<TimelineRow*>> groups;
  std::size_t place = 0;
  for (TimelineRow& row : *timeline.mutable_rows()) {
    if (place < singles && (place < kTimelineOutliers || place + kTimelineOutliers >= singles)) {
      kept.Add(std::move(row));
    } else {
      groups[row.first_rank() >> group_bits].push_back(&row);
    }
    ++place;
  }
  for (const auto& [range, members] : groups) {
    kept.Add(sum_of_rows(members));
  }
  timeline.mutable_rows()->Swap(&kept);
}

void keep_extreme_rows(Episode& episode) {
  auto& rows = *episode.mutable_rows();
  if (const int excess = rows.size() - static_cast<int>(kMaxEpisodeRanks); excess > 0) {
    sort_timeline_rows(
        rows, [](const EpisodeRow& row) { return std::tuple(row.waiting_ticks(), row.rank()); });
    rows.DeleteSubrange(kMaxEpisodeRanks / 2, excess);
  }
  sort_timeline_rows(rows, [](const EpisodeRow& row) { return row.rank(); });
}

// Nodes differ about a slot when one was last heard before the root's latest pick.
void merge_episode(Timeline& into, const Episode& from) {
  const auto known = std::ranges::find(*into.mutable_episodes(), from.slot(), &Episode::slot);
  if (known == into.mutable_episodes()->end()) {
    *into.add_episodes() = from;
    return;
  }
  const auto version_of = [](const Episode& episode) {
    return std::tuple(episode.window(), episode.ticks());
  };
  if (version_of(*known) < version_of(from)) {
    *known = from;
  } else if (version_of(*known) == version_of(from)) {
    known->set_ranks(known->ranks() + from.ranks());
    known->mutable_rows()->MergeFrom(from.rows());
  }
}

}  // namespace

void merge_timeline(Timeline& into, const Timeline& from) {
  into.mutable_rows()->MergeFrom(from.rows());
  for (const Episode& episode : from.episodes()) {
    merge_episode(into, episode);
  }
  apply_timeline_limits(into);
}

void apply_timeline_limits(Timeline& timeline) {
  group_rows(timeline);
  sort_timeline_rows(*timeline.mutable_rows(), [](const auto& row) { return row.first_rank(); });
  for (Episode& episode : *timeline.mutable_episodes()) {
    keep_extreme_rows(episode);
  }
  sort_timeline_rows(*timeline.mutable_episodes(), [](const auto& row) { return row.slot(); });
}

}  // namespace laggard
