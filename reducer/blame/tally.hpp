#pragma once

#include <algorithm>
#include <cstddef>
#include <unordered_map>
#include <vector>

namespace laggard {

/// Once `entries` outgrows `limit`, drops the lighter half and hands each to `fold`.
template <class Key, class Value, class Weigh, class Fold>
void prune(std::unordered_map<Key, Value>& entries, std::size_t limit, Weigh weigh, Fold fold) {
  if (entries.size() <= limit) {
    return;
  }
  std::vector<std::pair<double, Key>> weights;
  weights.reserve(entries.size());
  for (const auto& [key, value] : entries) {
    weights.emplace_back(weigh(value), key);
  }
  const auto first_kept = weights.end() - limit / 2;
  std::nth_element(weights.begin(), first_kept, weights.end());
  for (auto dropped = weights.begin(); dropped != first_kept; ++dropped) {
    fold(entries.extract(dropped->second).mapped());
  }
}

template <class Key, class Value, class Weigh>
void prune(std::unordered_map<Key, Value>& entries, std::size_t limit, Weigh weigh) {
  prune(entries, limit, weigh, [](const Value& /*dropped*/) {});
}

/// The entry that weighs most, or `end()`.
template <class Map, class Weigh>
auto heaviest(const Map& entries, Weigh weigh) {
  return std::ranges::max_element(
      entries, {}, [&](const auto& entry) { return std::pair(weigh(entry.second), entry.first); });
}

}  // namespace laggard
