#include "tests/simulation/simulated_node.hpp"

#include <algorithm>
#include <ctime>
#include <string>
#include <utility>

#include "agent/node/window_ticks.hpp"

namespace laggard::simulation {
namespace {

// The sampler gives up on a call with more requests than this, too.
constexpr std::size_t kMaxNeeds = 1024;

ChannelId pair_channel(const Event& event, RankId from, RankId to, bool is_receive_side) {
  return combine_ids(combine_ids(from, to), 2 * event.phase + (is_receive_side ? 1 : 0));
}

ChannelId group_channel(std::size_t phase, const GroupPlace& place) {
  return combine_ids(phase + 1000, place.group);
}

std::vector<ChannelId> channels_of(const Program& program, const Event& event, RankId rank) {
  const Phase& phase = program.phases[event.phase];
  if (phase.type == Phase::Type::collective) {
    return {group_channel(event.phase, phase.place(rank))};
  }
  std::vector<ChannelId> channels;
  for (const RankId source : phase.sources(rank)) {
    channels.push_back(pair_channel(event, source, rank, true));
  }
  for (const RankId target : phase.targets(rank)) {
    channels.push_back(pair_channel(event, rank, target, false));
  }
  return channels;
}

void add_group_need(const Phase& phase, const Event& event, Observation& observation) {
  const GroupPlace place = phase.place(observation.rank);
  Need need{group_channel(event.phase, place),
            event.step + 1,
            kNoRank,
            -1,
            phase.kind,
            phase.kind == EARLY_SCAN ? Need::From::lower_members : Need::From::all_members};
  if (phase.kind == LATE_BROADCAST) {
    need.from = Need::From::root;
    need.partner = observation.rank - static_cast<RankId>(place.position);
  }
  if (phase.kind != (place.position == 0 ? LATE_BROADCAST : EARLY_REDUCE)) {
    observation.needs.push_back(need);
  }
}

void add_pair_needs(const Phase& phase, const Event& event, Observation& observation) {
  const RankId rank = observation.rank;
  for (const RankId source : phase.sources(rank)) {
    observation.needs.push_back(
        {pair_channel(event, source, rank, false), event.step + 1, source, -1, LATE_SENDER});
  }
  for (const RankId target : phase.targets(rank)) {
    observation.needs.push_back(
        {pair_channel(event, rank, target, true), event.step + 1, target, -1, LATE_RECEIVER});
  }
}

}  // namespace

double thread_cpu_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + to_seconds(time.tv_nsec);
}

SimulatedNode::SimulatedNode(Course& course, const NodeSetup& setup,
                             std::function<Nanos()> true_time)
    : course_(course), setup_(setup), true_time_(std::move(true_time)) {}

Nanos SimulatedNode::to_local(Nanos time) const {
  return time + setup_.clock_offset +
         static_cast<Nanos>(static_cast<double>(time - course_.start()) * setup_.clock_drift);
}

Tick SimulatedNode::next_tick(Nanos job_time) const {
  if (job_time < level_from_) {
    return std::min(ticks::first_after(job_time, earlier_level_),
                    ticks::first_after(level_from_, level_));
  }
  return ticks::first_after(job_time, level_);
}

void SimulatedNode::fill_ticks(Window& window, unsigned level) {
  fill_window_ticks(window, level);
}

void SimulatedNode::instruct_ranks(const ClockFit& clock, unsigned level, Nanos from) {
  clock_ = clock;
  if (level != level_) {
    earlier_level_ = std::exchange(level_, level);
    level_from_ = from;
  }
}

void SimulatedNode::checkpoint(Profile& own, bool /*is_last*/) {
  if (keeps_shard) {
    shard = own;
  }
}

bool SimulatedNode::review(const Profile& live) {
  longest_live_delay =
      std::max(longest_live_delay, to_job(true_time_()) - live.totals().oldest_update_ns());
  return false;
}

void SimulatedNode::start_ranks() {
  const Program& program = course_.program();
  const FunctionId main = names.add_function("main", "program", "");
  const PathId top = names.add_path(0, main, true);
  for (std::size_t index = 0; index < program.phases.size(); ++index) {
    const Phase& phase = program.phases[index];
    const bool is_work = phase.type == Phase::Type::work;
    const FunctionId function = names.add_function(phase.name, "program", "");
    sites_.push_back(
        is_work ? 0 : names.add_site(phase.name, main, {"program.c", std::uint32_t(index)}));
    std::vector<PathId>& paths = paths_.emplace_back();
    const std::uint32_t variants = is_work ? std::min(program.variants, setup_.most_variants) : 1;
    for (std::uint32_t variant = 0; variant < variants; ++variant) {
      const FunctionId caller = names.add_function("caller_" + std::to_string(variant), "", "");
      paths.push_back(names.add_path(names.add_path(top, caller, true), function, is_work));
    }
  }
  true_waits.resize(setup_.ranks);
  for (std::uint32_t index = 0; index < setup_.ranks; ++index) {
    Observation& observation = observations_.emplace_back();
    observation.rank = setup_.first_rank + static_cast<RankId>(index);
    observation.world_size = program.ranks;
    observation.start = to_job(course_.start());
    for (const SiteId site : sites_) {
      if (site != 0) {
        observation.sites.push_back({site});
      }
    }
    logs_.push_back(
        {course_.start() + static_cast<Nanos>(combine_ids(observation.rank, 0) % 10'000'000),
         std::vector<Tick>(sites_.size())});
  }
}

std::span<const Observation> SimulatedNode::read_ranks(bool /*want_detail*/) {
  const Nanos now = std::min(true_time_(), ranks_end);
  if (now < course_.start()) {
    return {};
  }
  simulating_cpu_seconds -= thread_cpu_seconds();
  const bool is_first = observations_.empty();
  if (is_first) {
    start_ranks();
  }
  const std::vector<Phase>& phases = course_.program().phases;
  for (std::size_t index = 0; index < observations_.size(); ++index) {
    Observation& observation = observations_[index];
    observation.clear_news();
    for (std::size_t phase = 0; is_first && phase < phases.size(); ++phase) {
      if (phases[phase].type == Phase::Type::collective) {
        const GroupPlace place = phases[phase].place(observation.rank);
        observation.memberships.push_back(
            {group_channel(phase, place), place.size, place.position});
      }
    }
    read_rank(index, now);
  }
  read_until_ = now;
  simulating_cpu_seconds += thread_cpu_seconds();
  return observations_;
}

void SimulatedNode::read_rank(std::size_t index, Nanos now) {
  Observation& observation = observations_[index];
  observation.end = to_job(now);
  observation.state = now == ranks_end ? RankState::exited : RankState::running;
  std::deque<Event>& events = course_.events(observation.rank, now);
  std::vector<const Event*> latest(sites_.size());
  for (const Event& event : events) {
    if (event.begin > now) {
      break;
    }
    log_samples(index, event, std::min(event.end, now));
    if (sites_[event.phase] == 0) {
      continue;
    }
    const Nanos from = std::max(event.begin, read_until_);
    const double seconds = to_seconds(std::min(event.end, now) - from);
    SiteTotal& site = *std::ranges::find(observation.sites, sites_[event.phase], &SiteTotal::site);
    site.seconds += seconds;
    site.count = event.step + 1;
    observation.mpi_seconds += seconds;
    true_waits[index][event.kind] +=
        to_seconds(std::max<Nanos>(std::min(event.ready, now) - from, 0));
    if (event.begin > read_until_) {
      log_posts(index, event);
      latest[event.phase] = &event;
      ++observation.checks.progress;
    }
    log_call(observation, event, now);
  }
  for (const Event* event : latest) {
    if (event != nullptr) {
      for (const ChannelId channel : channels_of(course_.program(), *event, observation.rank)) {
        observation.counts.push_back({channel, event->step + 1});
      }
    }
  }
  while (events.front().end <= now) {
    events.pop_front();
  }
}

void SimulatedNode::log_samples(std::size_t index, const Event& event, Nanos until) {
  const Nanos period = to_nanos(1 / setup_.sample_rate_hz);
  for (Nanos& time = logs_[index].next_sample; time < until;
       time += period - period / 10 + static_cast<Nanos>(combine_ids(time, index) % (period / 5))) {
    const std::vector<PathId>& paths = paths_[event.phase];
    Sample& sample = observations_[index].samples.emplace_back();
    sample.time = to_job(time);
    sample.duration = period;
    sample.path = paths[combine_ids(index, time) % paths.size()];
    sample.site = sites_[event.phase];
    sample.activity = sample.site == 0 ? COMPUTING : IN_MPI;
  }
}

void SimulatedNode::log_posts(std::size_t index, const Event& event) {
  Observation& observation = observations_[index];
  const Nanos time = to_job(event.begin);
  const Tick tick = next_tick(time);
  if (std::exchange(logs_[index].logged_until[event.phase], tick) != tick) {
    for (const ChannelId channel : channels_of(course_.program(), event, observation.rank)) {
      observation.posts.push_back({channel, event.step + 1, time, tick});
    }
  }
}

void SimulatedNode::log_call(Observation& observation, const Event& event, Nanos now) {
  TickedCall call;
  call.site = sites_[event.phase];
  call.enter = to_job(event.begin);
  call.first_tick = next_tick(call.enter);
  if (event.end <= now) {
    call.exit = to_job(event.end);
    call.end_tick = next_tick(call.exit);
    if (call.end_tick == call.first_tick) {
      return;
    }
  }
  call.first_need = observation.needs.size();
  const Phase& phase = course_.program().phases[event.phase];
  (phase.type == Phase::Type::collective ? add_group_need : add_pair_needs)(phase, event,
                                                                            observation);
  if (observation.needs.size() - call.first_need > kMaxNeeds) {
    observation.needs.resize(call.first_need);
    call.needs = TickedCall::Needs::doubtful;
  }
  call.need_count = observation.needs.size() - call.first_need;
  observation.calls.push_back(call);
}

}  // namespace laggard::simulation
