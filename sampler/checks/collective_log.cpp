#include <algorithm>
#include <array>
#include <tuple>

#include "sampler/checks/hooks.hpp"
#include "sampler/checks/reports.hpp"

namespace laggard::checks::inline LAGGARD_FLAVOUR {
namespace {

constexpr std::size_t kLogs = std::tuple_size_v<decltype(Board::logs)>;

constinit std::array<bool, kLogs> log_is_open{};
constinit std::size_t next_log = 0;

}  // namespace

CollectiveLog* open_log(std::uint64_t communicator, std::uint32_t members) {
  const TablesLock lock(tables_mutex);
  // In turn, so that a closed log stays readable for as long as it can.
  for (std::size_t tried = 0; this_board != nullptr && members > 1 && tried < kLogs; ++tried) {
    const std::size_t index = next_log++ % kLogs;
    if (!log_is_open[index]) {
      log_is_open[index] = true;
      CollectiveLog& log = this_board->logs[index];
      log.communicator.store(0, std::memory_order_relaxed);
      std::atomic_thread_fence(std::memory_order_release);
      log.count.store(0, std::memory_order_relaxed);
      log.history = 0;
      log.cached_operation_handle = 0;
      log.members = members;
      log.communicator.store(communicator, std::memory_order_release);
      this_board->log_count.store(std::min(next_log, kLogs), std::memory_order_release);
      return &log;
    }
  }
  return nullptr;
}

void close_log(CollectiveLog* log) {
  if (log != nullptr) {
    const TablesLock lock(tables_mutex);
    log_is_open[log - this_board->logs.data()] = false;
  }
}

void cache_operation(CollectiveLog& log, MPI_Op operation) {
  static const std::array<MPI_Op, kOperationNames.size() - 1> operations = {
      MPI_Op{}, MPI_SUM, MPI_MAX,  MPI_MIN,  MPI_PROD,   MPI_LAND,  MPI_BAND,
      MPI_LOR,  MPI_BOR, MPI_LXOR, MPI_BXOR, MPI_MAXLOC, MPI_MINLOC};
  log.cached_operation_handle = to_word(operation);
  log.cached_operation = std::ranges::find(operations, operation) - operations.begin();
}

}  // namespace laggard::checks::inline LAGGARD_FLAVOUR
