#pragma once

#include <cstdint>

#include "sampler/runtime/sites.hpp"
#include "sampler/runtime/thread.hpp"
#include "sampler/runtime/tick_log.hpp"

namespace laggard::runtime {

/// What a call waits for: the first of the thread's `operations` and `request_handles`.
struct Awaited {
  std::uint8_t operations = 0;
  std::uint32_t requests = 0;
  bool ends_with_any = false;
};

inline void charge(ThreadSlot& thread, std::uint16_t site, Cycles cycles) {
  thread.sites[site].cycles += cycles;
  thread.all_cycles += cycles;
}

inline void note_new_call(ThreadSlot& thread, std::uint16_t site, Cycles enter) {
  thread.enter = enter;
  thread.recent_sites[thread.calls++ % segment::kRecentCalls] = site;
}

/// Decides from one timed call how many of the site's next calls go untimed.
void learn_duration(segment::SiteTotals& totals, Cycles duration);

/// Counts and times one call of a thread that is ready. The agent sees it from `begin` on.
class Call {
 public:
  explicit Call(Origin origin)
      : thread_(*this_thread.slot), site_(find_site(origin)), enter_(read_cycles()) {
    this_thread.frame = origin.frame;
    this_thread.return_address = origin.frame[1];
  }

  [[nodiscard]] ThreadSlot& thread() const { return thread_; }
  [[nodiscard]] std::uint16_t site() const { return site_; }
  [[nodiscard]] Cycles enter() const { return enter_; }
  [[nodiscard]] bool is_counted() const { return site_ != segment::kUncountedSite; }
  [[nodiscard]] Operation& operation(std::size_t index = 0) const {
    return thread_.operations[index];
  }

  void begin(Awaited awaited = {}) {
    note_new_call(thread_, site_, enter_);
    show(awaited, Phase::in_call);
  }

  void add_bytes(std::uint64_t bytes) { totals().bytes += bytes; }

  /// Whether `end(exit)` will look for ticks, and so wants to hear of completed requests.
  [[nodiscard]] bool may_span_tick(Cycles exit) const { return exit >= thread_.next_check; }

  void end(Cycles exit = read_cycles()) {
    if (may_span_tick(exit)) [[unlikely]] {
      log_call(thread_, exit, segment::CallRecord::Kind::finished);
    }
    leave(thread_.resting_phase, exit - enter_);
  }

  /// For a call that cannot block, which mostly saves reading the clock again.
  void end_quickly() {
    if (skips_timing()) [[likely]] {
      leave(thread_.resting_phase, totals().typical_cycles);
    } else {
      const Cycles exit = read_cycles();
      learn_duration(totals(), exit - enter_);
      end(exit);
    }
  }

 protected:
  [[nodiscard]] segment::SiteTotals& totals() const { return thread_.sites[site_]; }

  void show(Awaited awaited, Phase phase) {
    thread_.current = {site_, awaited.operations, awaited.ends_with_any, awaited.requests};
    ++totals().count;
    publish(thread_.phase, phase);
  }

  /// In this order, so that the agent never counts the time twice.
  void leave(Phase phase, Cycles duration) {
    publish(thread_.phase, phase);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    charge(thread_, site_, duration);
  }

  bool skips_timing() {
    const std::uint16_t left = totals().untimed_calls_left;
    if (left == 0) {
      return false;
    }
    totals().untimed_calls_left = left - 1;
    return true;
  }

 private:
  ThreadSlot& thread_;
  std::uint16_t site_;
  Cycles enter_;
};

}  // namespace laggard::runtime
