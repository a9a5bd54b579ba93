#include "sampler/runtime/polls.hpp"

#include <sys/resource.h>

#include <ctime>

namespace laggard::runtime {
namespace {

using segment::kPollPauseCycles;

/// A thread that has polled for about 20 µs is waiting, so a system call costs it nothing.
constexpr std::int64_t kIdleCycles = 50'000;

CpuReading read_cpu(Cycles now) {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return {now, time.tv_sec * 1'000'000'000 + time.tv_nsec, usage.ru_nvcsw};
}

/// Whether the thread spent a pause in its polling without the CPU, though it wanted it.
bool was_preempted(const ThreadSlot& thread, Cycles now) {
  Scratch& scratch = *this_thread.scratch;
  const CpuReading before = scratch.cpu_reading;
  const ClockMap clock = header().schedule.read().clock;
  if (before.time < thread.enter || clock.ns_per_cycle == 0) {
    return false;
  }
  scratch.cpu_reading = read_cpu(now);
  const double ran_cycles =
      static_cast<double>(scratch.cpu_reading.cpu_ns - before.cpu_ns) / clock.ns_per_cycle;
  const auto polled_cycles = static_cast<std::int64_t>(thread.polled_until - before.time);
  const std::int64_t allowed_cycles = polled_cycles + kPollPauseCycles / 2;
  return scratch.cpu_reading.sleeps == before.sleeps &&
         ran_cycles < static_cast<double>(allowed_cycles);
}

/// Whether a pause is better explained by an interrupt or by another process than by work.
bool is_interruption(const ThreadSlot& thread, Cycles now) {
  const auto pause = static_cast<std::int64_t>(now - thread.polled_until);
  if (pause >= kPollPauseCycles) {
    return was_preempted(thread, now);
  }
  // If it was work after all, it is at most a sixteenth of the run.
  const Cycles steady_since = std::max(thread.enter, this_thread.scratch->polling_steadily_since);
  return pause * 16 < static_cast<std::int64_t>(thread.polled_until - steady_since);
}

void log_failed_run(ThreadSlot& thread) {
  if (thread.polled_until < thread.next_check) {
    return;
  }
  std::vector<Operation>& awaited = this_thread.scratch->completed;
  const segment::RequestTable& table = this_rank.segment->requests;
  if (thread.current.ends_with_any != 0) {
    awaited.push_back({.awaits = segment::Awaits::anyone});
  } else if (thread.current.request_count > segment::kMaxAwaitedRequests) {
    awaited.push_back(segment::kUnknownOperation);
  } else {
    for (std::uint32_t index = 0; index < thread.current.request_count; ++index) {
      awaited.push_back(table.operation_of(thread.request_handles[index]));
    }
  }
  log_call(thread, thread.polled_until, segment::CallRecord::Kind::gave_up);
}

}  // namespace

void end_polling() {
  ThreadSlot& thread = *this_thread.slot;
  if (thread.phase == Phase::between_polls) {
    log_failed_run(thread);
    publish(thread.phase, thread.resting_phase);
  }
}

void start_or_resume_polling(ThreadSlot& thread, std::uint16_t site, Cycles enter) {
  if (thread.phase != Phase::between_polls) {
    note_new_call(thread, site, enter);
    this_thread.scratch->polled_sites = 0;
    return;
  }
  if (static_cast<std::int64_t>(thread.polled_until - thread.enter) > 4 * kWorkCycles) {
    // The pause may have been inside a poll that was not timed.
    segment::SiteTotals& totals = thread.sites[thread.current.site];
    totals.quick_streak = totals.untimed_calls_left = 0;
    if (is_interruption(thread, enter)) {
      this_thread.scratch->polling_steadily_since = enter;
      charge(thread, site, enter - thread.polled_until);
      poll_from_other_site(thread, site, enter);
      return;
    }
  }
  log_failed_run(thread);
  thread.enter = enter;
}

void poll_from_other_site(ThreadSlot& thread, std::uint16_t site, Cycles enter) {
  std::uint64_t& sites = this_thread.scratch->polled_sites;
  sites |= std::uint64_t{1} << (thread.current.site % 64U);
  if ((sites >> (site % 64U) & 1U) == 0) {
    log_failed_run(thread);
    thread.enter = enter;
  }
}

Cycles time_poll(ThreadSlot& thread, segment::SiteTotals& totals, Cycles enter) {
  Cycles exit = read_cycles();
  learn_duration(totals, exit - enter);
  CpuReading& reading = this_thread.scratch->cpu_reading;
  if (static_cast<std::int64_t>(enter - thread.enter) > kIdleCycles &&
      (reading.time < thread.enter || exit - reading.time > 4 * kPollPauseCycles)) {
    reading = read_cpu(exit);
    reading.time = exit = read_cycles();
  }
  return exit - enter;
}

}  // namespace laggard::runtime
