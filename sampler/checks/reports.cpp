#include "sampler/checks/reports.hpp"

#include "sampler/runtime/rank.hpp"

namespace laggard::checks::inline LAGGARD_FLAVOUR {

constinit Board* this_board = nullptr;
constinit std::recursive_mutex tables_mutex;

void report(Fault fault, std::string_view call, std::uint64_t caller, std::string_view detail) {
  if (this_board == nullptr) {
    return;
  }
  // Notes may fill only part of the table, so that they cannot crowd out an error.
  const bool is_note = fault >= Fault::leaked_request && fault <= Fault::wildcard_race;
  const std::size_t room = this_board->reports.size() / (is_note ? 2 : 1);
  const TablesLock lock(tables_mutex);
  for (std::size_t index = 0; index < room; ++index) {
    Report& entry = this_board->reports[index];
    const std::uint64_t count = entry.count.load(std::memory_order_relaxed);
    if (count == 0) {
      entry.fault = fault;
      entry.caller = caller;
      runtime::copy_text(call, entry.call);
      runtime::copy_text(detail, entry.detail);
    }
    if (entry.fault == fault && entry.caller == caller) {
      entry.count.store(count + 1, std::memory_order_release);
      return;
    }
  }
}

}  // namespace laggard::checks::inline LAGGARD_FLAVOUR
