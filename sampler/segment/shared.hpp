#pragma once

// Building blocks for memory that a rank writes while its agent reads it.

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "sampler/segment/clock.hpp"

namespace laggard::segment {

// Records are copied as a whole, so their fields are plain and these two give the ordering.
template <typename Value>
[[gnu::always_inline]] inline Value peek(const Value& shared) {
  return std::atomic_ref(const_cast<Value&>(shared)).load(std::memory_order_acquire);
}

template <typename Value>
[[gnu::always_inline]] inline void publish(Value& shared, std::type_identity_t<Value> value) {
  std::atomic_ref(shared).store(value, std::memory_order_release);
}

/// The top `bits` of a multiplicative hash.
constexpr std::size_t spread(std::uint64_t key, unsigned bits) {
  return (key * 0x9e3779b97f4a7c15U) >> (64U - bits);
}

/// For one writer at a time and one reader. The writer drops what does not fit.
template <typename Record, std::size_t kCapacity>
struct Ring {
  static constexpr std::size_t kPrefetchedRecords = 4;

  std::uint64_t written;
  Cycles lost_since;  ///< of the first record dropped since the reader took this, or 0
  alignas(64) std::uint64_t consumed;
  alignas(64) std::array<Record, kCapacity> records;

  [[nodiscard]] std::size_t room() const { return kCapacity - (written - peek(consumed)); }

  void note_loss(Cycles time) {
    if (peek(lost_since) == 0) {
      publish(lost_since, time);
    }
  }

  void push(const Record& record, Cycles time) {
    if (room() == 0) {
      note_loss(time);
      return;
    }
    records[written % kCapacity] = record;
    publish(written, written + 1);
    // A store that misses the cache would hold up the message that MPI stores next.
    __builtin_prefetch(&records[(written + kPrefetchedRecords) % kCapacity], 1);
  }

  /// The reader keeps its own `position`, as the rank may have scribbled on the ring.
  template <typename Visitor>
  void drain(std::uint64_t& position, const Visitor& visit) {
    const std::uint64_t end = peek(written);
    if (end - position > kCapacity) {
      position = end;
    }
    for (; position != end; ++position) {
      visit(Record{records[position % kCapacity]});
    }
    publish(consumed, position);
  }

  Cycles take_loss() { return peek(lost_since) == 0 ? 0 : std::atomic_ref(lost_since).exchange(0); }
};

}  // namespace laggard::segment
