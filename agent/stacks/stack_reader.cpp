#include "agent/stacks/stack_reader.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>

#include "agent/stacks/blocked_time.hpp"
#include "agent/stacks/crash_witness.hpp"
#include "agent/stacks/remote_stack.hpp"
#include "agent/stacks/sample_ring.hpp"
#include "agent/stacks/stack_notices.hpp"
#include "agent/stacks/team_paths.hpp"
#include "agent/stacks/thread_status.hpp"
#include "sampler/segment/ticks.hpp"
#include "sampler/stacks/unwind/rule_finder.hpp"

namespace laggard {
namespace {

/// Threads that have no number from the MPI wrappers count from here.
constexpr std::uint32_t kFirstUnnumberedThread = 1024;

/// What is known about the thread that holds one of the areas.
struct WatchedThread {
  pid_t tid = 0;
  stacks::SchedulerTimes times{};
  BlockedTime blocked{0};
  Nanos idle_due = 0;
  bool is_worker = false;
  /// Threads that neither call MPI nor work for OpenMP mostly sleep, and would dilute the profile.
  bool is_followed = false;
  /// Its kind shows in its first samples. Until they are read, it is looked at in case it counts.
  bool is_new = false;

  [[nodiscard]] bool gets_looks() const { return is_followed || is_new; }
};

/// Looks come at the ticks of this level: 60 a second for two threads, and rarer for more, so
/// that their cost to the node is bounded.
unsigned level_for_blocking(std::size_t threads) {
  constexpr unsigned kFastestLevel = 4;
  constexpr unsigned kSlowestLevel = 10;
  constexpr std::size_t kThreadsAtFastest = 2;
  const auto doublings =
      std::bit_width((std::max<std::size_t>(threads, 1) - 1) / kThreadsAtFastest);
  return std::min(kFastestLevel + static_cast<unsigned>(doublings), kSlowestLevel);
}
constexpr unsigned kLevelWhileRunning = 7;

}  // namespace

struct NodeStacks::Parts {
  explicit Parts(Names& node_names) : names(node_names) {}

  Names& names;
  RuntimeTable runtimes;
  std::string runtime_table_problem;
  CodeModules modules{names, runtimes};
  PathBuilder paths{names};
  std::size_t blocking_threads = 0;
  std::vector<RawSample> batch;
  bool has_shed_detail = false;
};

NodeStacks::NodeStacks(Names& names, const std::filesystem::path& runtime_table)
    : parts_(std::make_unique<Parts>(names)) {
  stacks::load_unwinder();
  if (runtime_table.empty()) {
    return;
  }
  try {
    parts_->runtimes = RuntimeTable::load(runtime_table);
  } catch (const std::runtime_error& error) {
    parts_->runtime_table_problem =
        std::string("Time in other runtimes counts as useful, as their table is unusable: ") +
        error.what() + ".";
  }
}

NodeStacks::~NodeStacks() = default;

void NodeStacks::shed_detail() {
  parts_->has_shed_detail = true;
  parts_->modules.drop_debug_data();
  parts_->paths.fold_new_stacks();
}

class StackReader::State {
 public:
  State(NodeStacks::Parts& node, stacks::StackArea& area, pid_t pid, RankPlaces& places)
      : node_(node),
        area_(area),
        pid_(pid),
        places_(places),
        modules_(node.modules, area.rank.modules, pid),
        team_(node.paths) {}

  ~State() { node_.blocking_threads -= blocking_threads_; }

  void read(const ClockMap& clock, Observation& observation) {
    find_threads(clock);
    team_.start_batch();
    // The main thread comes first, as the workers' paths depend on it.
    for (std::uint32_t index = 0; index < threads_.size(); ++index) {
      auto& batch = node_.batch;
      batch.clear();
      is_damaged_ |= !drain_ring(area_.threads[index], clock, modules_, node_.paths, batch);
      const auto on_cpu = static_cast<std::ptrdiff_t>(batch.size());
      learn_kind(index, batch);
      account_time_off_cpu(index, clock, batch);
      std::ranges::inplace_merge(batch, batch.begin() + on_cpu, {}, &RawSample::time);
      name_samples(index, batch, observation.samples);
    }
    crash_.explain_death(observation);
    count_blocking_threads();
    observe_pinning();

    observation.threads = pinning_;
    observation.preempted_seconds = to_seconds(preempted_);
    const std::uint32_t counters = area_.rank.running_counters.load(std::memory_order_relaxed);
    for (std::size_t slot = 0; slot < kMaxCounters; ++slot) {
      observation.counter_runs[slot] = ((counters >> slot) & 1U) != 0;
    }
    add_notices(observation.notices);
  }

  Nanos look_at_blocked_threads(const ClockMap& clock) {
    const Nanos now = clock.to_ns(read_cycles());
    if (now < next_look_) {
      return next_look_;
    }
    find_threads(clock);
    for (std::uint32_t index = 0; index < threads_.size() && !has_stopped(); ++index) {
      if (threads_[index].gets_looks()) {
        look_at(index, clock, now);
      }
    }
    count_blocking_threads();
    unsigned level = level_for_blocking(node_.blocking_threads);
    if (blocking_threads_ == 0) {
      level = std::max(level, kLevelWhileRunning);
    }
    next_look_ = ticks::time_of(ticks::first_after(now, level));
    return next_look_;
  }

  Caller caller_at(std::uint64_t return_address) {
    modules_.refresh();
    const ProcessModules::Mapping* mapping = modules_.mapping_at(return_address - 1);
    if (mapping == nullptr) {
      return {};
    }
    Caller caller;
    caller.is_mpi = mapping->module->kind() == stacks::ModuleKind::mpi;
    for (const NamedFrame& frame :
         mapping->module->locate(return_address - 1 - mapping->bias).frames) {
      if (frame.function != 0 && (frame.is_own || caller.function == 0)) {
        caller.function = frame.function;
      }
      if (frame.is_own) {
        caller.source = node_.names.line(frame.line);
      }
    }
    return caller;
  }

 private:
  [[nodiscard]] bool has_stopped() const {
    return area_.rank.has_stopped.load(std::memory_order_acquire) != 0;
  }
  [[nodiscard]] bool is_paused() const {
    return area_.rank.is_paused.load(std::memory_order_relaxed) != 0;
  }
  [[nodiscard]] Nanos period() const {
    constexpr std::uint64_t kLongestPeriodNs = 1'000'000'000'000;
    return static_cast<Nanos>(
        std::min(area_.rank.period_ns.load(std::memory_order_relaxed), kLongestPeriodNs));
  }

  void find_threads(const ClockMap& clock) {
    const std::size_t count = std::min<std::size_t>(
        area_.rank.thread_count.load(std::memory_order_acquire), stacks::kMaxThreads);
    threads_.resize(std::max(count, threads_.size()));
    for (std::size_t index = 0; index < count; ++index) {
      const pid_t tid = area_.threads[index].tid.load(std::memory_order_acquire);
      if (tid != threads_[index].tid) {
        const stacks::SchedulerTimes times = area_.threads[index].at_start;
        threads_[index] = {.tid = tid,
                           .times = times,
                           .blocked = BlockedTime(clock.to_ns(read_cycles())),
                           .is_followed = index == 0 && tid > 0,
                           .is_new = tid > 0};
      }
    }
  }

  void learn_kind(std::uint32_t index, std::span<const RawSample> batch) {
    WatchedThread& thread = threads_[index];
    for (const RawSample& raw : batch) {
      thread.is_worker |= raw.callers->partial.is_worker && index != 0;
      thread.is_followed |=
          thread.tid > 0 && (thread.is_worker || raw.place.thread != stacks::kNoThread);
    }
    thread.is_new = false;
  }

  void count_blocking_threads() {
    node_.blocking_threads -= blocking_threads_;
    blocking_threads_ =
        has_stopped() ? 0 : std::ranges::count_if(threads_, [](const WatchedThread& thread) {
          return thread.gets_looks() && thread.blocked.is_blocking();
        });
    node_.blocking_threads += blocking_threads_;
  }

  void look_at(std::uint32_t index, const ClockMap& clock, Nanos now) {
    WatchedThread& thread = threads_[index];
    const Nanos last_sample =
        clock.to_ns(area_.threads[index].last_sample_time.load(std::memory_order_relaxed));
    const bool seems_busy = !thread.blocked.is_blocking() && last_sample > now - 2 * period();
    const ThreadStatus status = seems_busy ? ThreadStatus() : read_thread_status(pid_, thread.tid);
    if (status.state == ThreadStatus::State::not_blocked) {
      thread.blocked.note_running(now);
      return;
    }
    RawSample sample;
    sample.time = now;
    sample.place = places_.current_place(thread.tid);
    sample.is_blocked = true;
    sample.is_paused = is_paused();
    if (status.state == ThreadStatus::State::blocked_out_of_sight) {
      is_out_of_sight_ = true;
      sample.callers = &node_.paths.placeholder("(blocked, stack unreadable)");
    } else {
      modules_.refresh();
      const RemoteStack stack =
          unwind_remote_stack(pid_, modules_, status.stack_pointer, status.instruction_pointer);
      if (read_thread_status(pid_, thread.tid) != status) {
        return;  // It moved, so the stack may be torn.
      }
      sample.leaf = stack.frames.front();
      sample.callers = &intern_callers(stack);
    }
    thread.blocked.note_blocked(sample);
  }

  const Callers& intern_callers(const RemoteStack& stack) {
    const auto frames = std::span(stack.frames).subspan(1);
    std::uint64_t hash = stack.is_complete ? 1 : 0;
    for (const CodeAddress& frame : frames) {
      hash = combine_ids(hash, frame.module->hash() + frame.address);
    }
    const Callers* known = node_.paths.find(hash);
    return known != nullptr ? *known : node_.paths.add(hash, frames, stack.is_complete);
  }

  void account_time_off_cpu(std::uint32_t index, const ClockMap& clock,
                            std::vector<RawSample>& samples) {
    WatchedThread& thread = threads_[index];
    if (!thread.is_followed) {
      thread.blocked = BlockedTime(clock.to_ns(read_cycles()));
      return;
    }
    const bool is_last = has_stopped();
    const stacks::SchedulerTimes before = thread.times;
    stacks::SchedulerTimes after{};
    if (index == 0 || !is_last) {
      after = is_last ? area_.rank.main_thread_at_stop : read_scheduler_times(pid_, thread.tid);
    }
    if (before.time == 0 || after.time < before.time || after.running_ns < before.running_ns ||
        after.runnable_ns < before.runnable_ns) {
      thread.blocked.settle_by_looks(samples);
      return;
    }
    thread.times = after;
    const auto bounded = [](double ns) { return static_cast<Nanos>(std::min(ns, 1e15)); };
    const Nanos elapsed = bounded(1e9 * clock.to_seconds(after.time - before.time));
    const Nanos running = bounded(static_cast<double>(after.running_ns - before.running_ns));
    const Nanos runnable = bounded(static_cast<double>(after.runnable_ns - before.runnable_ns));
    if (index == 0 && !is_paused()) {
      preempted_ = bounded(static_cast<double>(preempted_ + runnable));
      unsampled_ = samples.empty() ? bounded(static_cast<double>(unsampled_ + running)) : 0;
    }
    thread.blocked.settle(elapsed - running - runnable, elapsed, is_last, samples);
  }

  void name_samples(std::uint32_t index, std::span<const RawSample> batch,
                    std::vector<Sample>& samples) {
    WatchedThread& thread = threads_[index];
    const std::size_t first = samples.size();
    for (const RawSample& raw : batch) {
      samples.push_back(name_sample(index, raw));
      crash_.note(samples.back(), raw.crash_signal);
    }
    if (thread.is_worker) {
      std::vector<Sample*> waits;
      for (Sample& sample : std::span(samples).subspan(first)) {
        if (sample.activity == THREAD_IDLE) {
          waits.push_back(&sample);
        }
      }
      team_.label_waits(waits, thread.idle_due);
    }
  }

  Sample name_sample(std::uint32_t index, const RawSample& raw) {
    PartialPath partial = node_.paths.finish(*raw.callers, raw.leaf);
    const bool is_worker = partial.is_worker || (!raw.leaf && threads_[index].is_worker);
    if (is_worker && partial.region_body == 0) {
      partial.activity = THREAD_IDLE;
    } else if (is_worker) {
      partial = node_.paths.finish_under(team_.region_at(raw.time, partial.region_body),
                                         *raw.callers, raw.leaf);
    }
    const bool is_numbered = raw.place.thread != stacks::kNoThread && raw.place.thread != 0;
    Sample sample{
        .time = raw.time,
        .duration = raw.duration,
        .path = partial.path,
        .site = raw.place.site == 0 ? 0 : places_.site_of(raw.place),
        .region = places_.region_of(raw.place),
        .line = partial.line,
        .thread =
            index == 0 ? 0 : (is_numbered ? raw.place.thread : kFirstUnnumberedThread + index),
        .activity = raw.is_blocked && partial.activity == COMPUTING ? BLOCKED : partial.activity,
        .counters = raw.counters};
    if (raw.place.site != 0) {
      sample.path = node_.paths.path_in_mpi(partial, sample.site);
      const bool is_file_call = node_.names.site(sample.site).call.starts_with("MPI_File_");
      sample.activity = is_file_call ? IN_MPI_IO : IN_MPI;
    }
    if (!is_worker) {
      team_.note_leader(sample, partial);
    }
    return sample;
  }

  void observe_pinning() {
    std::vector<pid_t> tids;
    for (const WatchedThread& thread : threads_) {
      if (thread.tid > 0 && (thread.is_worker || &thread == &threads_.front())) {
        tids.push_back(thread.tid);
      }
    }
    // Programs may pin their threads long after starting them.
    constexpr unsigned kReadsBetweenLooks = 8;
    if (tids.size() > pinning_.team_size ||
        (tids.size() > 1 && ++reads_ % kReadsBetweenLooks == 0)) {
      observe_team(tids, pinning_);
    }
  }

  void add_notices(std::vector<RankNotice>& notices) const {
    add_trouble_notices(area_.rank, notices);
    std::uint64_t lost = 0;
    for (std::size_t index = 0; index < threads_.size(); ++index) {
      lost += area_.threads[index].lost.load(std::memory_order_relaxed);
    }
    const auto add_if = [&notices](bool applies, std::string_view text, std::uint64_t count = 0) {
      if (applies) {
        notices.push_back({std::string(text), count});
      }
    };
    add_if(lost > 0, "Stack samples were lost, as the agent did not read them in time.", lost);
    add_if(is_damaged_, "Stack samples were lost, as the program wrote over them.");
    add_if(unsampled_ > to_nanos(1) + 3 * period(),
           "Stack samples have stopped: the program blocks SIGURG, or has taken it over.");
    add_if(period() > 0 && area_.threads[0].at_start.time == 0,
           "Time without a CPU is unavailable, as this kernel keeps no schedstat files.");
    add_if(is_out_of_sight_,
           "Blocked time has no functions, as this system forbids reading another process.");
    add_if(node_.has_shed_detail,
           "An agent reached its memory limit, so later call paths are folded and have no lines.");
    add_if(!node_.runtime_table_problem.empty(), node_.runtime_table_problem);
    for (const ProcessModules::Mapping& mapping : modules_.mappings()) {
      if (mapping.module != nullptr && mapping.module->lacks_file()) {
        notices.push_back({"Functions in " + mapping.module->name() +
                               " have no names: the file is gone, or was replaced during the run.",
                           0});
      }
    }
  }

  NodeStacks::Parts& node_;
  stacks::StackArea& area_;
  pid_t pid_;
  RankPlaces& places_;
  ProcessModules modules_;
  TeamPaths team_;
  CrashWitness crash_;
  std::vector<WatchedThread> threads_;
  ThreadObservation pinning_;
  std::size_t blocking_threads_ = 0;
  unsigned reads_ = 0;
  Nanos next_look_ = 0;
  Nanos preempted_ = 0;
  Nanos unsampled_ = 0;  ///< the main thread's CPU time since its last sample
  bool is_damaged_ = false;
  bool is_out_of_sight_ = false;
};

StackReader::StackReader(NodeStacks& node, stacks::StackArea& area, pid_t pid, RankPlaces& places)
    : state_(std::make_unique<State>(*node.parts_, area, pid, places)) {}

StackReader::~StackReader() = default;

void StackReader::read(const ClockMap& clock, Observation& observation) {
  state_->read(clock, observation);
}

Nanos StackReader::look_at_blocked_threads(const ClockMap& clock) {
  return state_->look_at_blocked_threads(clock);
}

Caller StackReader::caller_at(std::uint64_t return_address) {
  return state_->caller_at(return_address);
}

}  // namespace laggard
