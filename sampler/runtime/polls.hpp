#pragma once

// Tests and probes that return at once. A run of them with no work in between is one wait.

#include "sampler/runtime/call.hpp"

namespace laggard::runtime {

/// More than this between two polls, about 0.4 µs, is the program's work.
inline constexpr std::int64_t kWorkCycles = 1000;

/// Ends the thread's run of failed polls, if it is in one.
void end_polling();

/// For a poll that does not follow closely on a failed one.
void start_or_resume_polling(ThreadSlot& thread, std::uint16_t site, Cycles enter);

/// A loop may poll from several sites. A site that is new to it starts another wait.
void poll_from_other_site(ThreadSlot& thread, std::uint16_t site, Cycles enter);

/// Times a failed poll, and returns its duration.
Cycles time_poll(ThreadSlot& thread, segment::SiteTotals& totals, Cycles enter);

/// It ends with `end` if it finds what it looks for, and otherwise with `fail`.
class Poll : public Call {
 public:
  explicit Poll(Origin origin) : Call(origin) {
    const auto gap = static_cast<std::int64_t>(enter() - thread().polled_until);
    if (thread().phase == Phase::between_polls && gap < kWorkCycles) [[likely]] {
      charge(thread(), site(), gap);
      if (thread().current.site != site()) [[unlikely]] {
        poll_from_other_site(thread(), site(), enter());
      }
    } else {
      start_or_resume_polling(thread(), site(), enter());
    }
    thread().polled_until = enter();
  }

  void begin(Awaited awaited) { show(awaited, Phase::in_poll); }

  void finish(bool has_found) {
    if (has_found) {
      end();
    } else {
      fail();
    }
  }

  void fail() {
    const Cycles duration =
        skips_timing() ? totals().typical_cycles : time_poll(thread(), totals(), enter());
    thread().polled_until = enter() + duration;
    leave(Phase::between_polls, duration);
  }
};

}  // namespace laggard::runtime
