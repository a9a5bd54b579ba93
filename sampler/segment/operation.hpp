#pragma once

#include <cstdint>

namespace laggard::segment {

/// The values are those of WaitKind in the profile.
enum class Wait : std::uint8_t {
  late_sender,
  late_receiver,
  at_barrier,
  at_nxn,
  late_broadcast,
  early_reduce,
  early_scan,
  at_finalize,
  at_fence,
  at_window,
  late_post,
  early_wait,
  lock_contention,
  for_progress,
  for_value,
};

enum class Awaits : std::uint8_t {
  nobody,
  partner,
  root,
  all_members,
  lower_members,
  neighbours,
  anyone,   ///< a wildcard that has not matched yet
  unknown,  ///< the numbers cannot be trusted, or there are none
  // As in Need::From, with a key in place of the awaited channel.
  any_holder,
  exclusive_holder,
  target,
  writer,
};

enum class Role : std::uint8_t { other, send, receive, probe, collective };

inline constexpr std::int32_t kNobody = -1;
inline constexpr std::int32_t kAnyone = -2;
inline constexpr std::int32_t kNoTag = -1;

/// Something that was posted, with what another rank must do before it can complete.
struct Operation {
  std::uint64_t awaited_channel = 0;  ///< the id of the other rank's counter
  std::uint64_t number = 0;
  std::int32_t partner = kNobody;  ///< a rank in the world
  std::int32_t tag = kNoTag;
  std::uint16_t channel = 0;  ///< this rank's, as an index
  std::uint16_t communicator = 0;
  Wait wait = Wait::late_sender;
  Awaits awaits = Awaits::nobody;
  Role role = Role::other;
  std::uint8_t lane = 0;
};
static_assert(sizeof(Operation) == 32);

inline constexpr Operation kUnknownOperation{.awaits = Awaits::unknown};

}  // namespace laggard::segment
