#pragma once

// What the recorder, the deadlock proof and the stall report share.

#include <cstdint>
#include <string>

#include "reducer/model/checks.pb.h"
#include "reducer/model/ids.hpp"

namespace laggard {

/// A rank gets a row in `stuck_ranks` after this long without progress.
inline constexpr Nanos kRestBeforeRow = to_nanos(3);

/// Whether the row shows the rank as it was while it lived.
inline bool was_seen_alive(const StuckRank& row) {
  return row.gone_ns() == 0 || row.noticed_ns() < row.gone_ns();
}

/// What users see of a communicator's id.
inline std::uint32_t short_id_of(std::uint64_t communicator) {
  return communicator & 0xffffffU;
}

/// "MPI_Recv in exchange (halo.c:12)"
std::string describe(const CallPlace& place);

/// "MPI_COMM_WORLD", or "communicator 3fa2c1 of 4 ranks"
std::string describe_communicator(const StuckRank& row, std::uint64_t communicator);

/// "Rank 0 waits in MPI_Recv in exchange (halo.c:12) for a message from rank 1 (tag 7, ...)."
/// `operation` may be null.
std::string describe_wait(const StuckRank& row, const StuckRank::Call& call,
                          const StuckRank::Operation* operation);

}  // namespace laggard
