#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "reducer/model/observation.hpp"
#include "reducer/waits/post_facts.hpp"

namespace laggard {

struct ChannelHistory {
  std::vector<Post> posts;  ///< by number; the first may be from long ago
  std::uint64_t count = 0;
  Nanos changed = 0;
  bool doubtful = false;
  bool is_group = false;  ///< a collective channel that the rank belongs to; never evicted
};

/// A stretch of time from which a rank's records are missing.
struct Gap {
  Nanos from = 0;
  Nanos to = 0;

  [[nodiscard]] bool overlaps(Nanos start, Nanos end) const { return from < end && start < to; }
};

/// When one rank posted what, over the last few windows.
class PostHistory {
 public:
  /// Keeps the records since `horizon`.
  void add(const Observation& observation, Nanos now, Nanos horizon);
  void add_gap(Nanos from, Nanos to);
  /// Forgets the half of the channels that have been idle longest, if there are more than this.
  void limit_channels(std::size_t limit);

  [[nodiscard]] PostFacts look_up(ChannelId channel, std::uint64_t number, std::int32_t tag) const;
  [[nodiscard]] std::size_t channel_count() const { return channels_.size(); }
  [[nodiscard]] const Gap& gap() const { return gap_; }

  /// The reference holds until `forget`, if `is_group` is set on it.
  ChannelHistory& channel(ChannelId id) { return channels_[id]; }
  void forget(ChannelId id) { channels_.erase(id); }

 private:
  std::unordered_map<ChannelId, ChannelHistory> channels_;
  Gap gap_;
  Nanos horizon_ = 0;
  bool knows_all_channels_ = true;
};

}  // namespace laggard
