#pragma once

// The steps that all point-to-point calls share.

#include <algorithm>
#include <bit>
#include <cstdint>

#include "sampler/mpi/communicators.hpp"

namespace laggard::mpi::inline LAGGARD_FLAVOUR {

struct Envelope {
  int peer;
  int tag;
  MPI_Comm communicator;

  /// False with a wildcard, MPI_PROC_NULL, or a value that MPI will reject.
  [[nodiscard]] bool is_named() const {
    return static_cast<std::uint32_t>(peer) < Route::kMaxPeers && tag >= 0;
  }
  [[nodiscard]] Route route(Side side) const {
    return {static_cast<std::uint32_t>(peer), static_cast<std::uint32_t>(tag) % segment::kTagLanes,
            side};
  }
};

enum class Buffered : bool { no, yes };

/// Null if the message goes nowhere. Asked before the clock is read, its cache misses overlap that.
inline Channel* channel_to(Envelope envelope) {
  if (!envelope.is_named()) [[unlikely]] {
    return nullptr;
  }
  return &channel_on(envelope.communicator, envelope.route(Side::send));
}

inline void post_send(const Call& call, Channel* channel, int tag, Buffered buffered,
                      Operation& operation) {
  if (channel == nullptr) [[unlikely]] {
    operation = {};
    return;
  }
  post(call.thread(), *channel, call.enter(), tag, operation);
  if (buffered == Buffered::yes) {
    operation.awaits = Awaits::nobody;
  }
}

inline void count_message(Call& call, const Channel& channel, std::uint64_t bytes) {
  if (call.is_counted()) [[likely]] {
    call.add_bytes(bytes);
    count_for_partner(channel, bytes);
    const std::size_t bucket = std::bit_width(bytes);
    ++call.thread().message_sizes[std::min(bucket, segment::kSizeBuckets - 1)];
  }
}

/// A call that failed may or may not have taken the number that it was given.
[[gnu::cold]] void spoil(const Operation& operation);

inline void finish_send(Call& call, const Channel* channel, MPI_Count count, MPI_Datatype type,
                        int result) {
  if (channel == nullptr) [[unlikely]] {
    return;
  }
  if (result == MPI_SUCCESS) [[likely]] {
    count_message(call, *channel, bytes_of(count, type));
  } else {
    spoil(channel->latest);
  }
}

/// A wildcard is pending if the program can post other receives before it is matched.
enum class Pending : bool { no, yes };

Operation unnamed_receive(Envelope envelope, Pending pending);
void doubt_if_behind_wildcard(Operation& receive);

inline void post_receive(const Call& call, Envelope envelope, Pending pending,
                         Operation& operation) {
  if (!envelope.is_named()) [[unlikely]] {
    operation = unnamed_receive(envelope, pending);
    return;
  }
  Channel& channel = channel_on(envelope.communicator, envelope.route(Side::receive));
  post(call.thread(), channel, call.enter(), envelope.tag, operation);
  if (header().communicators_with_wildcards != 0) [[unlikely]] {
    doubt_if_behind_wildcard(operation);
  }
}

/// Where and when a receive was posted.
struct Posting {
  std::uint16_t site;
  Cycles time;
  Pending pending;
};

/// Numbers a wildcard receive, now that the status names its sender and tag.
void match_wildcard(ThreadSlot& thread, Operation& receive, const MPI_Status& status,
                    Posting posting);

inline void finish_receive(ThreadSlot& thread, Operation& receive, const MPI_Status& status,
                           Posting posting) {
  if (receive.awaits == Awaits::anyone) [[unlikely]] {
    match_wildcard(thread, receive, status, posting);
  }
  if (thread.wants_next_receive != 0) [[unlikely]] {
    log_next_receive(thread, receive);
  }
}

/// What a probe waits for: the send that the next receive would get.
Operation probe_for(Envelope envelope);

/// The same for a wildcard that has found a message.
Operation probe_for(MPI_Comm communicator, const MPI_Status& status);

}  // namespace laggard::mpi::inline LAGGARD_FLAVOUR
