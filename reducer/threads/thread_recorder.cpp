#include "reducer/threads/thread_recorder.hpp"

#include <algorithm>
#include <cmath>

#include "reducer/model/spread.hpp"

namespace laggard {
namespace {

constexpr std::size_t kMostLossRows = 256;

template <typename Map>
double sum_of_values(const Map& seconds) {
  double total = 0;
  for (const auto& entry : seconds) {
    total += entry.second;
  }
  return total;
}

}  // namespace

void ThreadRecorder::add(std::span<const Observation> observations, const Names& names) {
  for (const Observation& observation : observations) {
    Team& team = teams_[observation.rank];
    team.threads = observation.threads;
    team.elapsed_seconds =
        std::max(0.0, to_seconds(observation.end - observation.start) - observation.paused_seconds);
    team.outside_mpi_seconds = std::max(0.0, team.elapsed_seconds - observation.mpi_seconds);
    for (const Sample& sample : observation.samples) {
      add_sample(team, sample, names);
    }
  }
}

void ThreadRecorder::add_sample(Team& team, const Sample& sample, const Names& names) {
  if (sample.activity == THREAD_IDLE) {
    return;  // The main thread's serial time tells it, even from before the workers were started.
  }
  const double seconds = to_seconds(sample.duration);
  const FunctionId owner = names.path(sample.path).owner;
  const bool is_in_mpi = sample.activity == IN_MPI || sample.activity == IN_MPI_IO;
  if (!is_in_region(sample.path, names)) {
    if (sample.thread == 0) {
      team.serial[{is_in_mpi ? ThreadTime::IDLE_IN_MPI : ThreadTime::SERIAL, owner}] += seconds;
    }
    return;
  }
  team.main_thread_leads = team.main_thread_leads || sample.thread == 0;
  team.sampled_seconds += seconds;
  ++team.samples;
  Member& member = team.members[sample.thread];
  if (sample.activity == THREAD_BARRIER) {
    member.waits[{ThreadTime::BARRIER, owner}] += seconds;
  } else if (sample.activity == THREAD_LOCK) {
    team.locks[{ThreadTime::LOCK, owner}] += seconds;
  } else {
    member.work[{is_in_mpi ? ThreadTime::IDLE_IN_MPI : ThreadTime::IMBALANCE, owner}] += seconds;
  }
}

bool ThreadRecorder::is_in_region(PathId path, const Names& names) {
  const auto [entry, is_new] = is_in_region_.try_emplace(path, false);
  for (PathId frame = is_new ? path : 0; frame != 0; frame = names.path(frame).parent) {
    entry->second = entry->second || names.path(frame).function == id_of_text(kParallelRegionName);
  }
  return entry->second;
}

/// As between ranks, a thread's waiting goes to the functions that took another thread longer, by
/// more than sampling can explain.
ThreadRecorder::Losses ThreadRecorder::losses_of(const Team& team) {
  Losses longest;
  for (const auto& [thread, member] : team.members) {
    for (const auto& [work, seconds] : member.work) {
      longest[work] = std::max(longest[work], seconds);
    }
  }
  const double sample_seconds = team.sampled_seconds / static_cast<double>(team.samples);
  Losses losses = team.locks;
  for (const auto& [thread, member] : team.members) {
    Losses excess;
    for (const auto& [work, most] : longest) {
      const auto own = member.work.find(work);
      const double seconds = own == member.work.end() ? 0 : own->second;
      if (most - seconds > 3 * std::sqrt((most + seconds) * sample_seconds)) {
        excess[work] = most - seconds;
      }
    }
    const double waited = sum_of_values(member.waits);
    const double total_excess = sum_of_values(excess);
    const double explained = 2 * total_excess >= waited ? waited : total_excess;
    for (const auto& [work, seconds] : excess) {
      losses[work] += explained * seconds / total_excess;
    }
    for (const auto& [barrier, seconds] : member.waits) {
      losses[barrier] += waited > explained ? seconds * (waited - explained) / waited : 0;
    }
  }
  for (const auto& [code, seconds] : team.serial) {
    losses[code] += seconds * (team.threads.team_size - 1);
  }
  return losses;
}

void ThreadRecorder::write_to(Profile& profile) {
  std::map<Loss, ThreadTime> loss_rows;
  std::map<std::uint32_t, ThreadTime> crowded_rows;
  ThreadTime outside_mpi;
  const auto add_to = [](ThreadTime& row, RankId rank, double seconds, std::uint32_t threads) {
    add_to_spread(*row.mutable_seconds(), rank, seconds);
    row.set_threads(std::max(row.threads(), threads));
  };
  for (const auto& [rank, team] : teams_) {
    const std::uint32_t size = team.threads.team_size;
    if (size < 2 || !team.main_thread_leads) {
      continue;
    }
    add_to(outside_mpi, rank, team.outside_mpi_seconds, size);
    if (team.threads.crowded_threads > 0) {
      add_to(crowded_rows[team.threads.crowded_cpus], rank, team.elapsed_seconds,
             team.threads.crowded_threads);
    }
    // The last rows are kept for losses that matter, however late they show.
    Losses folded;
    for (const auto& [loss, seconds] : losses_of(team)) {
      const bool matters = seconds > 0.01 * size * team.elapsed_seconds;
      const bool has_row = written_.contains(loss) ||
                           written_.size() < (matters ? kMostLossRows : kMostLossRows / 2);
      if (seconds > 0) {
        folded[*written_.insert({loss.kind, has_row ? loss.function : 0}).first] += seconds;
      }
    }
    for (const auto& [loss, seconds] : folded) {
      add_to(loss_rows[loss], rank, seconds / size, size);
    }
  }

  if (outside_mpi.has_seconds()) {
    *profile.add_thread_times() = std::move(outside_mpi);
  }
  for (const Loss& loss : written_) {
    ThreadTime& row = *profile.add_thread_times() = std::move(loss_rows[loss]);
    row.set_kind(loss.kind);
    row.set_function(loss.function);
  }
  for (auto& [cpus, totals] : crowded_rows) {
    ThreadTime& row = *profile.add_thread_times() = std::move(totals);
    row.set_kind(ThreadTime::CROWDED);
    row.set_cpus(cpus);
  }
}

}  // namespace laggard
