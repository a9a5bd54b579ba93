#pragma once

// Finds messages that were never received, from a table whose size does not depend on the job.
// Each lane adds its sends, and subtracts its receives, in three cells picked by a hash. Whatever
// was matched cancels in the sum over ranks, and a few dozen leftovers can be read back: an
// invertible Bloom lookup table.

#include <cstdint>
#include <vector>

#include "reducer/model/checks.pb.h"
#include "reducer/model/ids.hpp"

namespace laggard {

struct LedgerEntry {
  RankId sender = 0;
  RankId receiver = 0;
  std::uint32_t lane = 0;
  std::uint32_t communicator = 0;  ///< its short id; 0 for MPI_COMM_WORLD
  std::int64_t surplus = 0;        ///< sent less received

  // NOLINTNEXTLINE(modernize-use-nullptr): it sees the 0 that the compiler compares with
  auto operator<=>(const LedgerEntry&) const = default;
};

struct Leftovers {
  std::vector<LedgerEntry> entries;  ///< sorted
  bool has_more = false;             ///< too many to be told apart
};

/// The rows of `check_evidence` that hold ledgers. A rank's counts go when it frees a communicator,
/// so the second one counts the ranks that still hold each communicator at the end.
inline constexpr RowKey kMessageLedgerKey = 1;
inline constexpr RowKey kHolderLedgerKey = 2;

inline LedgerEntry holder_entry(std::uint32_t communicator, std::uint32_t members) {
  return {.lane = members, .communicator = communicator, .surplus = 1};
}

/// Leaves out those on communicators that some member has freed. Empty if the counts contradict
/// each other.
Leftovers read_unreceived(const LedgerEvidence& messages, const LedgerEvidence& holders);

void add_to_ledger(LedgerEvidence& ledger, const LedgerEntry& entry);
Leftovers read_leftovers(LedgerEvidence ledger);

}  // namespace laggard
