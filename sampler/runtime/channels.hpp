#pragma once

// Numbers what is posted, so that a rank's n-th receive can be matched with its partner's n-th
// send.

#include <array>
#include <cstdint>

#include "sampler/runtime/thread.hpp"
#include "sampler/runtime/tick_log.hpp"

namespace laggard::runtime {

using segment::Awaits;
using segment::Channel;
using segment::Communicator;
using segment::Role;
using segment::Wait;

enum class Side : std::uint8_t { send, receive };

// The lanes that follow those of the tags.
inline constexpr std::uint32_t kCollectiveLane = segment::kTagLanes;
inline constexpr std::uint32_t kExposureLane = kCollectiveLane + 1;  ///< a window is opened
inline constexpr std::uint32_t kAccessLane = kCollectiveLane + 2;    ///< its user is done
inline constexpr std::uint32_t kRemoteLane = kCollectiveLane + 3;    ///< only to count bytes

/// Which of a communicator's channels.
struct Route {
  static constexpr std::uint32_t kMaxPeers = 1U << 25U;

  std::uint32_t peer;  ///< in the communicator
  std::uint32_t lane;
  Side side;

  [[nodiscard]] constexpr std::uint32_t packed() const {
    return peer << 7U | lane << 1U | static_cast<std::uint32_t>(side);
  }
};
inline constexpr Route kCollectiveRoute{0, kCollectiveLane, Side::send};

constexpr std::uint64_t mix_ids(std::uint64_t first, std::uint64_t second) {
  return ticks::scramble(first * 0x9e3779b97f4a7c15U + second + 1);
}

inline constexpr unsigned kBucketBits = 15;
[[gnu::visibility("hidden")]] extern std::array<std::uint16_t, 1U << kBucketBits> channel_buckets;

inline std::uint16_t& bucket_of(std::uint64_t handle, std::uint32_t route) {
  return channel_buckets[segment::spread(handle + route * 0x2545f491ULL, kBucketBits)];
}

/// Takes no lock. It can miss while another thread frees a communicator, so look again under the
/// rank's lock before opening a channel.
inline Channel* find_channel(std::uint64_t handle, Route route) {
  for (std::uint16_t index = peek(bucket_of(handle, route.packed())); index != 0;) {
    Channel& channel = this_rank.segment->channels[index];
    if (channel.handle == handle && channel.route == route.packed()) [[likely]] {
      return &channel;
    }
    index = channel.next_in_bucket;
  }
  return nullptr;
}

inline Channel& channel_at(std::uint16_t index) {
  return this_rank.segment->channels[index];
}

/// Stands for every channel that cannot be numbered.
inline Channel& unnumbered_channel() {
  return channel_at(0);
}

inline Communicator& communicator_at(std::uint16_t index) {
  return this_rank.segment->communicators[index];
}

inline Communicator* find_communicator(std::uint64_t handle) {
  const Channel* const channel = find_channel(handle, kCollectiveRoute);
  return channel == nullptr ? nullptr : &communicator_at(channel->latest.communicator);
}

/// Lists a communicator, in place of any with the same handle. If there is no room, the result has
/// index 0 and lasts until the thread's next call.
Communicator& open_communicator(const Communicator& description);
void close_communicator(Communicator& communicator);

/// `partner` is the peer's rank in the world, or kNobody if it has none.
Channel& open_channel(Communicator& communicator, Route route, int partner);

/// Under the rank's lock.
void set_wildcard_lanes(Communicator& communicator, std::uint32_t lanes);

/// The channel's numbers cannot be trusted up to `until`.
[[gnu::cold]] void doubt(Channel& channel, Cycles until = segment::kForever);

void number_concurrently(ThreadSlot& thread, Channel& channel, Operation& operation);

/// Gives `operation` the channel's next number.
inline void post(ThreadSlot& thread, Channel& channel, Cycles time, int tag, Operation& operation) {
  if (time >= channel.due) [[unlikely]] {
    log_post(thread, channel, time, tag);
  }
  const std::uint64_t number = channel.latest.number + 1;
  operation = channel.latest;
  operation.tag = tag;
  if (this_rank.is_concurrent) [[unlikely]] {
    number_concurrently(thread, channel, operation);
  } else {
    operation.number = number;
    publish(channel.latest.number, number);
  }
}

inline void count_for_partner(const Channel& channel, std::uint64_t bytes) {
  segment::Partner& partner = this_rank.segment->partners[channel.partner_index];
  add_shared(partner.messages, 1);
  add_shared(partner.bytes, bytes);
}

}  // namespace laggard::runtime
