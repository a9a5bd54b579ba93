#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <unordered_map>
#include <vector>

#include "reducer/model/ids.hpp"
#include "reducer/tree/live_profile.hpp"

namespace laggard {

enum class Extent : std::uint8_t {
  changes,    ///< the live tables' rows that the tree has yet to hear of
  everything  ///< all rows, with detail
};

/// Running totals that know how far each is ahead of what the tree was told.
template <class Value>
class ChangingRows {
 public:
  Value& add_seconds(RowKey key, double seconds) {
    Entry& entry = entries_[key];
    if (entry.untold_seconds == 0) {
      changed_.push_back(&entry);
    }
    entry.untold_seconds += std::max(seconds, 1e-9);
    return entry.value;
  }

  template <class Visitor>
  void for_each(Visitor visit) const {
    for (const auto& [key, entry] : entries_) {
      visit(entry.value);
    }
  }

  template <class Visitor>
  void visit(Extent extent, Visitor visit) {
    if (extent == Extent::everything) {
      for_each(visit);
      return;
    }
    const auto end = changed_.begin() + std::min(changed_.size(), kTimedRowsPerInterval);
    std::ranges::nth_element(changed_, end, std::greater(), &Entry::untold_seconds);
    for (auto entry = changed_.begin(); entry != end; ++entry) {
      (*entry)->untold_seconds = 0;
      visit((*entry)->value);
    }
    changed_.erase(changed_.begin(), end);
  }

 private:
  struct Entry {
    double untold_seconds = 0;
    Value value;
  };

  std::unordered_map<RowKey, Entry> entries_;
  std::vector<Entry*> changed_;
};

}  // namespace laggard
