#include "tests/simulation/program.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace laggard::simulation {

Phase work(std::string function, std::function<double(RankId, std::uint64_t)> seconds) {
  return {.name = std::move(function), .seconds = std::move(seconds)};
}

Phase work(std::string function, double seconds) {
  return work(std::move(function), [seconds](RankId, std::uint64_t) { return seconds; });
}

Phase work_on(RankId rank, std::string function, double seconds) {
  return work(std::move(function),
              [=](RankId other, std::uint64_t) { return other == rank ? seconds : 0; });
}

Phase message(RankId from, RankId to, bool is_synchronous) {
  const auto only = [](RankId at, RankId partner) {
    return [=](RankId rank) { return std::vector<RankId>(rank == at ? 1 : 0, partner); };
  };
  return {.type = Phase::Type::exchange,
          .name = "MPI_Sendrecv",
          .sources = only(to, from),
          .targets = only(from, to),
          .is_synchronous = is_synchronous};
}

Phase halo(Partners neighbours) {
  Phase phase{.type = Phase::Type::exchange, .name = "MPI_Waitall", .sources = neighbours};
  phase.targets = std::move(neighbours);
  return phase;
}

Phase collective(std::uint32_t ranks, WaitKind kind) {
  return {.type = Phase::Type::collective,
          .name = "MPI_Allreduce",
          .place =
              [ranks](RankId rank) {
                return GroupPlace{0, static_cast<std::uint32_t>(rank), ranks};
              },
          .kind = kind};
}

Course::Course(Program program, Nanos start)
    : program_(std::move(program)),
      start_(start),
      times_(program_.ranks, start),
      events_(program_.ranks) {}

void Course::keep_only(RankId first, std::uint32_t count) {
  first_kept_ = first;
  events_.resize(count);
}

std::deque<Event>& Course::events(RankId rank, Nanos time) {
  while (times_[rank] <= time) {
    for (std::size_t index = 0; index < program_.phases.size(); ++index) {
      play(index);
    }
    ++step_;
  }
  return events_[rank - first_kept_];
}

void Course::play(std::uint16_t index) {
  const Phase& phase = program_.phases[index];
  std::vector<Event> events(times_.size());
  for (std::size_t rank = 0; rank < events.size(); ++rank) {
    events[rank] = {times_[rank], times_[rank], times_[rank], step_, index, 0};
    if (phase.type == Phase::Type::work) {
      const double luck = (combine_ids(combine_ids(rank, step_), index) % 2001) / 1000.0 - 1;
      events[rank].end += to_nanos(phase.seconds(rank, step_) * (1 + program_.jitter * luck));
    }
  }
  if (phase.type == Phase::Type::exchange) {
    play_exchange(phase, events);
  } else if (phase.type == Phase::Type::collective) {
    play_collective(phase, events);
  }
  for (std::size_t rank = 0; rank < events.size(); ++rank) {
    times_[rank] = events[rank].end;
    if (events[rank].end > events[rank].begin && rank - first_kept_ < events_.size()) {
      events_[rank - first_kept_].push_back(events[rank]);
    }
  }
}

void Course::play_exchange(const Phase& phase, std::vector<Event>& events) const {
  for (std::size_t rank = 0; rank < events.size(); ++rank) {
    const std::vector<RankId> sources = phase.sources(rank);
    const std::vector<RankId> targets = phase.targets(rank);
    if (sources.empty() && targets.empty()) {
      continue;
    }
    Event& event = events[rank];
    event.kind = sources.empty() ? LATE_RECEIVER : LATE_SENDER;
    for (const RankId partner : sources.empty() && phase.is_synchronous ? targets : sources) {
      event.ready = std::max(event.ready, times_[partner]);
    }
    event.end = event.ready + to_nanos(phase.transfer_seconds);
  }
}

void Course::play_collective(const Phase& phase, std::vector<Event>& events) const {
  std::unordered_map<std::uint32_t, Nanos> first;
  std::unordered_map<std::uint32_t, Nanos> last;
  // Positions rise with ranks, so `last` is the latest of the lower members along the way.
  for (std::size_t rank = 0; rank < events.size(); ++rank) {
    const std::uint32_t group = phase.place(rank).group;
    first.try_emplace(group, times_[rank]);
    events[rank].ready = last[group] = std::max(last[group], times_[rank]);
  }
  for (std::size_t rank = 0; rank < events.size(); ++rank) {
    const GroupPlace place = phase.place(rank);
    Event& event = events[rank];
    if (phase.kind == LATE_BROADCAST) {
      event.ready = std::max(event.begin, first[place.group]);
    } else if (phase.kind == EARLY_REDUCE && place.position != 0) {
      event.ready = event.begin;
    } else if (phase.kind != EARLY_SCAN) {
      event.ready = last[place.group];
    }
    event.kind = phase.kind;
    event.end = event.ready + to_nanos(phase.transfer_seconds);
  }
}

}  // namespace laggard::simulation
