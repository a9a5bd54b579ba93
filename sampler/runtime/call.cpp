#include "sampler/runtime/call.hpp"

namespace laggard::runtime {

void learn_duration(segment::SiteTotals& totals, Cycles duration) {
  constexpr Cycles kQuickCycles = 2000;
  // A site where one call in a hundred is slow is nearly always timed.
  constexpr std::uint16_t kStreakForTrust = 256;
  if (duration > kQuickCycles) {
    totals.quick_streak = 0;
    return;
  }
  totals.typical_cycles = (totals.typical_cycles * 15 + duration + 8) / 16;
  if (totals.quick_streak < kStreakForTrust) {
    ++totals.quick_streak;
    return;
  }
  totals.is_estimated = 1;
  // A varying stride cannot lock onto the program's rhythm.
  totals.untimed_calls_left = 16 + segment::spread(totals.cycles, 5);
}

}  // namespace laggard::runtime
