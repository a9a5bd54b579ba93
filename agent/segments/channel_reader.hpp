#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "reducer/model/observation.hpp"
#include "sampler/segment/segment.hpp"

namespace laggard {

/// Reads the channels' numbers, their posts, and the groups behind the collective ones.
class ChannelReader {
 public:
  explicit ChannelReader(segment::Segment& shared) : shared_(shared) {}

  void read(const ClockMap& clock, Cycles now, Observation& into);

 private:
  void read_counts(Observation& into);
  void read_closed(Observation& into);
  void join(const Membership& membership, Observation& into);
  void leave(ChannelId channel, Observation& into);
  [[nodiscard]] bool is_doubtful(std::size_t index) const;

  segment::Segment& shared_;
  std::uint64_t post_position_ = 0;
  std::uint64_t closed_position_ = 0;
  Cycles previous_read_ = 0;
  Cycles doubt_horizon_ = 0;
  std::vector<ChannelCount> reported_;  ///< by index
  std::vector<ChannelId> vanished_;
  std::unordered_map<ChannelId, Membership> memberships_;
};

}  // namespace laggard
