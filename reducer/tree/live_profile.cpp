#include "reducer/tree/live_profile.hpp"

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <unordered_map>

#include "reducer/model/rows.hpp"
#include "reducer/model/spread.hpp"

namespace laggard {

class LiveTable {
 public:
  virtual ~LiveTable() = default;
  virtual void update(AgentId source, Profile& changes) = 0;
  virtual void take_changes(Profile& changes) = 0;
  virtual void put_back(const Profile& changes) = 0;
  virtual void apply_changes(Profile& merged) = 0;
};

namespace {

// Tables of times change all the time, and are rationed by how much.
double seconds_in(const PathTime& row) {
  return row.seconds().sum();
}
double seconds_in(const FunctionTime& row) {
  return row.seconds().sum();
}
double seconds_in(const CallSite& row) {
  return row.seconds().sum();
}
double seconds_in(const CriticalTime& row) {
  return row.seconds();
}
double seconds_in(const Cause& row) {
  return row.direct_seconds() + row.propagated_seconds();
}
double seconds_in(const WaitSite& row) {
  return total_of(row.waits()) + row.waits().unattributed_seconds();
}

template <class Row>
constexpr bool kIsTimed = requires(const Row& row) {
  seconds_in(row);
};

template <class Row>
constexpr bool kIsName = std::is_same_v<Row, Function> || std::is_same_v<Row, CallPath>;

constexpr std::size_t kNamesPerInterval = 2048;

// Rows beyond these are left out of the live views. Shards and the final result have them.
constexpr std::size_t kMaxTimedRows = 30'000;
constexpr std::size_t kMaxNames = 150'000;

template <class Row>
class LiveRows final : public LiveTable {
 public:
  explicit LiveRows(ProfileTable<Row> table) : table_(table) {}

  void update(AgentId source, Profile& changes) override {
    for (Row& row : table_.of(changes)) {
      const RowKey key = key_of(row);
      if (!is_full() || entries_.contains(key)) {
        store(entries_[key], source, row);
      }
    }
  }

  void take_changes(Profile& changes) override {
    std::size_t count = changed_.size();
    if constexpr (kIsName<Row>) {
      count = std::min(count, kNamesPerInterval);
    } else if constexpr (kIsTimed<Row>) {
      count = std::min(count, kTimedRowsPerInterval);
      std::ranges::nth_element(changed_, changed_.begin() + count, std::greater(), &Entry::change);
    }
    for (std::size_t index = 0; index < count; ++index) {
      merge_parts(*changed_[index], *table_.of(changes).Add());
    }
    changed_.erase(changed_.begin(), changed_.begin() + count);
  }

  void put_back(const Profile& changes) override {
    for (const Row& row : table_.of(changes)) {
      mark(entries_[key_of(row)], 1);
    }
  }

  void apply_changes(Profile& merged) override {
    for (Entry* entry : changed_) {
      if (entry->merged == nullptr) {
        entry->merged = table_.of(merged).Add();
      }
      merge_parts(*entry, *entry->merged);
    }
    changed_.clear();
  }

 private:
  struct Part {
    AgentId source = 0;
    Row row;
  };

  struct Entry {
    std::vector<Part> parts;
    double change = 0;  ///< since it was last merged
    Row* merged = nullptr;
  };

  [[nodiscard]] bool is_full() const {
    return (kIsName<Row> && entries_.size() >= kMaxNames) ||
           (kIsTimed<Row> && entries_.size() >= kMaxTimedRows);
  }

  void store(Entry& entry, AgentId source, Row& row) {
    if (kIsName<Row> && !entry.parts.empty()) {
      return;
    }
    auto part = std::ranges::find(entry.parts, source, &Part::source);
    if (part == entry.parts.end()) {
      part = entry.parts.insert(part, Part{source, {}});
    }
    if constexpr (kIsTimed<Row>) {
      // A row's counts can change while its time does not.
      mark(entry, std::abs(seconds_in(row) - seconds_in(part->row)) + 1e-6);
    } else if (row.SerializeAsString() != part->row.SerializeAsString()) {
      mark(entry, 1);
    }
    part->row.Swap(&row);
  }

  void mark(Entry& entry, double change) {
    if (entry.change == 0) {
      changed_.push_back(&entry);
    }
    entry.change += change;
  }

  static void merge_parts(Entry& entry, Row& merged) {
    merged = entry.parts.front().row;
    for (std::size_t index = 1; index < entry.parts.size(); ++index) {
      merge_row(merged, entry.parts[index].row);
    }
    entry.change = 0;
  }

  ProfileTable<Row> table_;
  std::unordered_map<RowKey, Entry> entries_;
  std::vector<Entry*> changed_;
};

}  // namespace

LiveProfile::LiveProfile() {
  for_each_live_table([this]<class Row>(ProfileTable<Row> table) {
    tables_.push_back(std::make_unique<LiveRows<Row>>(table));
  });
}

LiveProfile::~LiveProfile() = default;

void LiveProfile::update(AgentId source, Profile& changes) {
  totals_[source].Swap(changes.mutable_totals());
  for (const auto& table : tables_) {
    table->update(source, changes);
  }
}

Profile LiveProfile::take_changes() {
  Profile changes;
  *changes.mutable_totals() = merged_totals();
  for (const auto& table : tables_) {
    table->take_changes(changes);
  }
  return changes;
}

void LiveProfile::put_back(const Profile& changes) {
  for (const auto& table : tables_) {
    table->put_back(changes);
  }
}

void LiveProfile::apply_changes(Profile& merged) {
  *merged.mutable_totals() = merged_totals();
  for (const auto& table : tables_) {
    table->apply_changes(merged);
  }
}

Totals LiveProfile::merged_totals() const {
  Totals merged;
  for (const auto& [source, totals] : totals_) {
    merge_row(merged, totals);
  }
  return merged;
}

}  // namespace laggard
