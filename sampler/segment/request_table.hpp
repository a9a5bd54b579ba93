#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "sampler/segment/clock.hpp"
#include "sampler/segment/operation.hpp"
#include "sampler/segment/shared.hpp"

namespace laggard::segment {

struct alignas(64) Request {
  enum class Kind : std::uint8_t {
    plain,
    receive,  ///< its bytes are known when it completes
    persistent_send,
    persistent_buffered_send,
    persistent_receive,
    persistent_collective,
    partitioned,
  };

  Operation operation;
  Cycles posted;
  std::uint16_t site;
  Kind kind;
  std::uint8_t is_active;

  // What each start of a persistent request does.
  std::int32_t peer;
  std::int32_t tag;
  std::uint16_t communicator;
  std::uint16_t communicator_id;  ///< its low bits, as the communicator may be freed first
  std::uint64_t bytes;

  [[nodiscard]] bool is_persistent() const { return kind >= Kind::persistent_send; }
};
static_assert(sizeof(Request) == 64);

/// A request lies among the first kReach places from its handle's home.
struct RequestTable {
  static constexpr unsigned kBits = 14;
  static constexpr std::size_t kReach = 16;
  static constexpr std::size_t kPlaces = (std::size_t{1} << kBits) + kReach;
  static constexpr std::size_t kNowhere = kPlaces;

  std::array<std::uint64_t, kPlaces> handles;  ///< 0 where free
  std::array<Request, kPlaces> requests;

  /// Handles are addresses at even strides, which a multiplication alone leaves in clusters.
  static constexpr std::size_t home_of(std::uint64_t handle) {
    return spread(handle ^ (handle >> 13U), kBits);
  }

  [[nodiscard]] std::size_t find(std::uint64_t handle) const {
    const std::size_t home = home_of(handle);
    for (std::size_t place = home; place < home + kReach; ++place) {
      if (handles[place] == handle) [[likely]] {
        return place;
      }
    }
    return kNowhere;
  }

  /// What a call that is given `handle` waits for.
  [[nodiscard]] Operation operation_of(std::uint64_t handle) const {
    if (handle == 0) {
      return {};
    }
    const std::size_t place = find(handle);
    if (place == kNowhere) {
      return kUnknownOperation;
    }
    return requests[place].is_active != 0 ? requests[place].operation : Operation{};
  }
};

}  // namespace laggard::segment
