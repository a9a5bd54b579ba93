#pragma once

// Reads a segment that its rank is still writing, and may have scribbled on.

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "sampler/segment/segment.hpp"

namespace laggard {

/// The part of a table that is in use.
template <typename Table>
auto used_part(Table& table, const std::uint32_t& count) {
  return std::span(table.data(), std::min<std::size_t>(segment::peek(count), table.size()));
}

template <std::size_t kSize>
std::string text_in(const std::array<char, kSize>& letters) {
  const std::array<char, kSize> copy = letters;
  return {copy.begin(), std::ranges::find(copy, '\0')};
}

inline bool has_trouble(const segment::Header& header, segment::Trouble trouble) {
  return (segment::peek(header.troubles) >> static_cast<unsigned>(trouble) & 1U) != 0;
}

/// Where a thread stood at one instant.
struct ThreadView {
  segment::Phase phase = segment::Phase::unattached;
  segment::CurrentCall current{};
  std::uint64_t calls = 0;
  Cycles enter = 0;
  Cycles polled_until = 0;

  explicit ThreadView(const segment::ThreadSlot& thread);

  [[nodiscard]] bool is_polling() const {
    return phase == segment::Phase::in_poll || phase == segment::Phase::between_polls;
  }
  [[nodiscard]] bool has_call() const { return phase == segment::Phase::in_call || is_polling(); }

  /// Whether the thread is still in the same call, or run of polls.
  [[nodiscard]] bool still_holds(const segment::ThreadSlot& thread) const;

  /// The time in its call that the thread has not yet added to its totals.
  [[nodiscard]] Cycles uncharged_cycles(Cycles now) const;
};

struct AwaitedOperation {
  segment::Operation operation;
  std::uint16_t site = 0;  ///< where it was posted
  bool is_request = false;
};

/// What the thread's call waits for. It is only good if the view still holds afterwards.
std::vector<AwaitedOperation> awaited_by(const segment::Segment& shared,
                                         const segment::ThreadSlot& thread, const ThreadView& view);

}  // namespace laggard
