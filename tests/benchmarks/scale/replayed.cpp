// What a full node costs its agent: the segments of a real job of two ranks, read 64 times each.

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <deque>
#include <fstream>
#include <thread>

#include "agent/node/node_clock.hpp"
#include "agent/node/window_ticks.hpp"
#include "agent/segments/rank_reader.hpp"
#include "exporters/store/store.hpp"
#include "reducer/checks/checks.hpp"
#include "sampler/segment/environment.hpp"
#include "tests/simulation/cluster.hpp"

namespace laggard::simulation {
namespace {

namespace fs = std::filesystem;
using segment::Segment;

constexpr std::uint32_t kRealRanks = 2;
constexpr std::uint32_t kReplayedRanks = 128;

Segment& map_segment(int flags, int file) {
  void* memory = mmap(nullptr, sizeof(Segment), PROT_READ | PROT_WRITE, flags, file, 0);
  if (memory == MAP_FAILED) {
    throw std::system_error(errno, std::generic_category(), "mmap");
  }
  return *static_cast<Segment*>(memory);
}

struct RealRank {
  Segment* shared = nullptr;
  pid_t pid = 0;
};

std::array<RealRank, kRealRanks> await_ranks(const std::string& run) {
  std::array<RealRank, kRealRanks> ranks;
  const std::string prefix = segment::name_prefix(run);
  for (int attempt = 0; attempt < 1000; ++attempt) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    for (const fs::directory_entry& entry : fs::directory_iterator("/dev/shm")) {
      const std::string name = entry.path().filename();
      if (!name.starts_with(prefix) || entry.file_size() != sizeof(Segment)) {
        continue;
      }
      Segment& shared = map_segment(MAP_SHARED, open(entry.path().c_str(), O_RDWR));
      if (segment::peek(shared.header.life) == segment::Life::running) {
        segment::publish(shared.header.custody, segment::Custody::agent);
        ranks.at(shared.header.rank) = {&shared, std::stoi(name.substr(prefix.size()))};
        fs::remove(entry);
      }
    }
    if (std::ranges::all_of(ranks, [](const RealRank& rank) { return rank.pid != 0; })) {
      return ranks;
    }
  }
  throw std::runtime_error("the command did not start two ranks");
}

template <class Part>
void copy_bytes(Part& to, const Part& from, std::size_t bytes) {
  std::memcpy(static_cast<void*>(&to), &from, bytes);
}

void copy_used_parts(Segment& to, const Segment& from) {
  copy_bytes(
      to, from,
      reinterpret_cast<const char*>(&from.stacks.threads) - reinterpret_cast<const char*>(&from));
  copy_bytes(to.stacks.threads, from.stacks.threads,
             from.stacks.rank.thread_count * sizeof from.stacks.threads[0]);
  copy_bytes(to.threads, from.threads, from.header.thread_count * sizeof from.threads[0]);
}

/// Each pair of copies talks to itself, and all of them share the job's collectives.
void move_to_pair(Observation& observation, RankId first) {
  const auto move = [first](RankId& rank) {
    rank = rank == kNoRank ? kNoRank : first + rank % static_cast<RankId>(kRealRanks);
  };
  move(observation.rank);
  observation.world_size = kReplayedRanks;
  std::ranges::for_each(observation.needs, move, &Need::partner);
  std::ranges::for_each(observation.partners, move, &PartnerTotal::partner);
  for (TickedCall& call : observation.calls) {
    move(call.next_receive.partner);
  }
  for (Membership& membership : observation.memberships) {
    if (membership.size == kRealRanks) {
      membership = {membership.channel, kReplayedRanks, first + membership.position,
                    membership.left};
    }
  }
}

class ReplayingHost final : public Host {
 public:
  ReplayingHost(const std::string& run, fs::path output)
      : real_(await_ranks(run)), output_(std::move(output)) {
    for (std::uint32_t rank = 0; rank < kReplayedRanks; ++rank) {
      const RealRank& real = real_[rank % kRealRanks];
      copies_.push_back(rank < kRealRanks
                            ? real.shared
                            : &map_segment(MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1));
      readers_.emplace_back(*copies_.back(), real.pid, names, stacks_);
    }
    refresh_copies();
  }

  Nanos local_time() override { return clock_.now(); }
  void fill_ticks(Window& window, unsigned level) override { fill_window_ticks(window, level); }
  bool has_live_ranks() override { return real_[0].shared->header.life == segment::Life::running; }
  void tell_load_balance(double /*ratio*/) override {}
  void kill_ranks() override {}
  void checkpoint(Profile& shard, bool /*is_last*/) override { save_shard(output_, 0, shard); }
  bool review(const Profile& live) override { return find_deadlock(live).has_value(); }
  void conclude(const Profile& merged) override { result = merged; }

  void instruct_ranks(const ClockFit& clock, unsigned level, Nanos from) override {
    schedule_.update(clock_.to_job_clock(clock), level, ticks::first_after(from, 0));
    for (const RealRank& rank : real_) {
      rank.shared->header.schedule.write(schedule_);
    }
  }

  std::span<const Observation> read_ranks(bool want_detail) override {
    refresh_copies();
    for (std::uint32_t rank = 0; rank < kReplayedRanks; ++rank) {
      if (rank == observations_.size()) {
        observations_.push_back(readers_[rank].introduce(schedule_.clock).value());
      }
      Observation& observation = observations_[rank];
      observation.rank = static_cast<RankId>(rank % kRealRanks);
      readers_[rank].read(schedule_, std::nullopt, want_detail, observation);
      move_to_pair(observation, static_cast<RankId>(rank) - observation.rank);
    }
    return observations_;
  }

  /// Returns how long until the next look.
  Nanos look_at_blocked_threads() {
    Nanos next = kNever;
    for (std::uint32_t rank = 0; rank < kReplayedRanks; ++rank) {
      copies_[rank]->stacks.threads[0].last_sample_time =
          copies_[rank % kRealRanks]->stacks.threads[0].last_sample_time.load();
      next = std::min(next, readers_[rank].look_at_blocked_threads(schedule_.clock));
    }
    return next - schedule_.clock.to_ns(read_cycles());
  }

  [[nodiscard]] double agent_cpu_seconds() const { return thread_cpu_seconds() - copying_seconds_; }

  Names names;
  Profile result;

 private:
  // The copying also empties the caches, as a node's ranks would.
  void refresh_copies() {
    copying_seconds_ -= thread_cpu_seconds();
    for (std::uint32_t rank = kRealRanks; rank < kReplayedRanks; ++rank) {
      copy_used_parts(*copies_[rank], *copies_[rank % kRealRanks]);
    }
    copying_seconds_ += thread_cpu_seconds();
  }

  std::array<RealRank, kRealRanks> real_;
  fs::path output_;
  NodeClock clock_{0};
  NodeStacks stacks_{names, {}};
  segment::Schedule schedule_;
  std::vector<Segment*> copies_;
  std::deque<RankReader> readers_;
  std::vector<Observation> observations_;
  double copying_seconds_ = 0;
};

/// The segments are the ranks' memory, so they are left out.
double own_megabytes() {
  double kilobytes = 0;
  std::ifstream status("/proc/self/status");
  for (std::string field; status >> field;) {
    if (double value = 0; (field == "RssAnon:" || field == "RssFile:") && status >> value) {
      kilobytes += value;
    }
  }
  return kilobytes * 1024 / 1e6;
}

void measure(char** command) {
  const std::string run = fmt::format("{:x}", read_cycles());
  const fs::path output = fs::temp_directory_path() / ("laggard-replay-" + run);
  fs::create_directory(output);
  setenv(environment::kRun, run.c_str(), 1);
  setenv(environment::kSampleRate, "100", 1);
  setenv("LD_PRELOAD", LAGGARD_SAMPLER, 1);
  pid_t job = 0;
  if (const int error = posix_spawnp(&job, *command, nullptr, nullptr, command, environ)) {
    throw std::system_error(error, std::generic_category(), *command);
  }

  ReplayingHost host(run, output);
  LoneTransport transport;
  Reducer reducer(settings_for(0, 16), host, transport, host.names);
  const Nanos start = host.local_time();
  const double cpu_before = host.agent_cpu_seconds();
  double share = 0;
  double megabytes = 0;
  while (!reducer.is_finished()) {
    const Nanos pause = reducer.poll();
    if (host.has_live_ranks()) {
      share = (host.agent_cpu_seconds() - cpu_before) / to_seconds(host.local_time() - start);
      std::this_thread::sleep_for(
          std::chrono::nanoseconds(std::min(pause, host.look_at_blocked_threads())));
    } else {
      megabytes = std::max(megabytes, own_megabytes());
    }
  }
  waitpid(job, nullptr, 0);
  fs::remove_all(output);
  const Totals& totals = host.result.totals();
  fmt::print(
      "replayed {} ranks for {:.0f} s:  {:.2f}% of a core, {:.0f} MB;  {:.0f} ticks/s;  {} paths\n",
      totals.ranks(), to_seconds(totals.end_ns() - start), 100 * share, megabytes,
      totals.ticks_per_second(), host.result.paths_size());
}

}  // namespace
}  // namespace laggard::simulation

int main(int argc, char** argv) try {
  if (argc < 2) {
    fmt::print(stderr, "usage: scale_replayed mpirun -n 2 PROGRAM...\n");
    return 2;
  }
  laggard::simulation::measure(argv + 1);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "scale_replayed: %s\n", error.what());
  return 1;
}
