#include <array>
#include <atomic>

#include "sampler/checks/hooks.hpp"
#include "sampler/checks/reports.hpp"

namespace laggard::checks::inline LAGGARD_FLAVOUR {
namespace {

constexpr unsigned kSourceBits = 24;
constexpr std::uint64_t kReported = (1U << kSourceBits) - 1;

/// A caller's hash above its last source, in one word so that threads need no lock. Callers that
/// collide push each other out, which can only hide a race.
constinit std::array<std::atomic<std::uint64_t>, 256> last_matches{};

}  // namespace

void wildcard_matched(std::uint64_t caller, int source) {
  const std::uint64_t hash = caller * 0x9e3779b97f4a7c15U;
  const std::uint64_t place = hash & ~kReported;
  const std::uint64_t match = place | (static_cast<std::uint64_t>(source) & kReported);
  std::atomic<std::uint64_t>& last = last_matches[hash >> 56U];
  const std::uint64_t known = last.load(std::memory_order_relaxed);
  if (known == match || known == (place | kReported) || source < 0) [[likely]] {
    return;
  }
  const bool is_same_caller = (known & ~kReported) == place;
  last.store(is_same_caller ? place | kReported : match, std::memory_order_relaxed);
  if (is_same_caller) {
    report(Fault::wildcard_race, "A receive", caller);
  }
}

}  // namespace laggard::checks::inline LAGGARD_FLAVOUR
