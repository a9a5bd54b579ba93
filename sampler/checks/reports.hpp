#pragma once

#include <cstdint>
#include <mutex>
#include <string_view>

#include "sampler/checks/board.hpp"

namespace laggard::checks::inline LAGGARD_FLAVOUR {

/// Null until MPI_Init has returned.
extern constinit Board* this_board;

/// Guards every table of the checks.
extern constinit std::recursive_mutex tables_mutex;
using TablesLock = std::lock_guard<std::recursive_mutex>;

/// Counts a fault. Only the first `detail` of a place is kept.
void report(Fault fault, std::string_view call, std::uint64_t caller, std::string_view detail = {});

/// The process's one table of this type. It is never destroyed, as exit handlers may call MPI.
template <typename Table>
Table& lasting() {
  static Table* const table = new Table;
  return *table;
}

}  // namespace laggard::checks::inline LAGGARD_FLAVOUR
