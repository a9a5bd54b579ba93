#pragma once

// What a rank tells about its locks and its writes to other ranks, which no channel can number.

#include <array>
#include <cstdint>

#include "sampler/segment/clock.hpp"
#include "sampler/segment/operation.hpp"
#include "sampler/segment/shared.hpp"

namespace laggard::segment {

struct MarkRecord {
  /// The values are those of Mark::Kind in the reducer.
  enum class Kind : std::uint8_t { shared_hold, exclusive_hold, write, absence };

  std::uint64_t key = 0;
  Cycles from = 0;  ///< of a hold; 0 where its place in the table is free
  std::int64_t to_ns = 0;
  std::int32_t target = kNobody;
  Kind kind = Kind::shared_hold;
};

struct Marks {
  std::uint32_t hold_count;  ///< how much of `holds` is in use
  std::array<MarkRecord, 256> holds;
  Ring<MarkRecord, 8192> log;
};

}  // namespace laggard::segment
