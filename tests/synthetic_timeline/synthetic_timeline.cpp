#include "tests/synthetic_timeline/synthetic_timeline.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "reducer/timeline/episode_picker.hpp"
#include "reducer/timeline/timeline_recorder.hpp"

namespace laggard::test {
namespace {

constexpr int kStepsPerHalf = 20;
constexpr Nanos kSamplePeriod = 10'000'000;
constexpr std::array kEventsPerSecond{2e9, 3e9};

class SteppedRun {
 public:
  SteppedRun(const SyntheticJob& job, const Profile& profile)
      : job_(&job), site_(profile.call_sites(0).id()), end_(profile.totals().end_ns()) {
    slowest_ = static_cast<RankId>(profile.totals().useful_seconds().max_rank());
    for (const SyntheticFunction& function : job.functions) {
      const FunctionId id = names_.add_function(function.name, "", "");
      paths_.push_back(names_.add_path(0, id, true));
      double least = function.seconds(0);
      for (RankId rank = 1; rank < job.ranks; ++rank) {
        least = std::min(least, function.seconds(rank));
      }
      least_seconds_.push_back(least);
    }
    for (const bool is_late : {false, true}) {
      double& seconds = step_seconds_.at(is_late) = transfer_seconds();
      for (std::size_t function = 0; function < paths_.size(); ++function) {
        seconds += seconds_in_step(function, slowest_, is_late);
      }
    }
  }

  Timeline record_node(RankId first, RankId end, int ticks_per_second) {
    TimelineRecorder recorder;
    EpisodePicker picker;
    std::uint64_t number = 0;
    for (Nanos start = job_->start_ns; start < end_; start += to_nanos(1), ++number) {
      JudgedWindow judged{window_at(number, start, ticks_per_second), {}};
      for (RankId rank = first; rank < end; ++rank) {
        recorder.set_lifetime(rank, job_->start_ns, end_);
        recorder.add_samples(rank, samples_in(judged.window, rank), names_);
        JudgedThread& thread = judged.threads.emplace_back();
        thread.rank = rank;
        for (const TickTime& tick : judged.window.ticks) {
          thread.moments.push_back(state_at(rank, tick.time).moment);
        }
      }
      recorder.add_window(judged);
      // Every node must pick alike, so the share is one that all know.
      const double share = is_late(start) ? 0.5 + 0.01 * static_cast<double>(number % 10) : 1;
      if (const auto slot = picker.offer(number, share)) {
        recorder.keep_episode(number, *slot);
      }
    }
    Timeline timeline;
    recorder.write_to(timeline);
    return timeline;
  }

 private:
  struct State {
    Moment moment;
    PathId path = 0;
  };

  [[nodiscard]] double transfer_seconds() const {
    return job_->transfer_seconds / (2 * kStepsPerHalf);
  }

  [[nodiscard]] double seconds_in_step(std::size_t function, RankId rank, bool late) const {
    const double half = least_seconds_[function] / 2;
    return (late ? job_->functions[function].seconds(rank) - half : half) / kStepsPerHalf;
  }

  [[nodiscard]] bool is_late(Nanos time) const {
    return to_seconds(time - job_->start_ns) >= kStepsPerHalf * step_seconds_[0];
  }

  [[nodiscard]] State state_at(RankId rank, Nanos time) const {
    const bool late = is_late(time);
    const double step = step_seconds_.at(late);
    const double since =
        to_seconds(time - job_->start_ns) - (late ? kStepsPerHalf * step_seconds_[0] : 0);
    const double into_step = std::fmod(since, step);
    double done = 0;
    for (std::size_t function = 0; function < paths_.size(); ++function) {
      done += seconds_in_step(function, rank, late);
      if (into_step < done) {
        return {{}, paths_[function]};
      }
    }
    if (into_step >= step - transfer_seconds()) {
      return {{.state = Moment::State::transferring, .site = site_}};
    }
    return {{.state = Moment::State::waiting,
             .kind = WAIT_AT_NXN,
             .partner = slowest_,
             .culprit = slowest_,
             .site = site_}};
  }

  [[nodiscard]] Window window_at(std::uint64_t number, Nanos start, int ticks_per_second) const {
    Window window{
        .number = number, .start = start, .end = std::min(start + to_nanos(1), end_), .ticks = {}};
    const Nanos slot = to_nanos(1) / ticks_per_second;
    std::minstd_rand random(number + 1);
    for (Nanos time = start; time + slot <= window.end; time += slot) {
      window.ticks.push_back({0, time + static_cast<Nanos>(random()) % slot});
    }
    return window;
  }

  [[nodiscard]] std::vector<Sample> samples_in(const Window& window, RankId rank) const {
    std::vector<Sample> samples;
    std::minstd_rand random(combine_ids(window.number, rank));
    for (Nanos time = window.start + kSamplePeriod; time <= window.end; time += kSamplePeriod) {
      const PathId path = state_at(rank, time - static_cast<Nanos>(random()) % kSamplePeriod).path;
      Sample sample{.time = time,
                    .duration = kSamplePeriod,
                    .path = path,
                    .activity = path != 0 ? COMPUTING : IN_MPI};
      std::ranges::transform(kEventsPerSecond, sample.counters.begin(),
                             [](double rate) { return rate * to_seconds(kSamplePeriod); });
      samples.push_back(sample);
    }
    return samples;
  }

  const SyntheticJob* job_;
  SiteId site_;
  Nanos end_;
  RankId slowest_ = 0;
  Names names_;
  std::vector<PathId> paths_;
  std::vector<double> least_seconds_;
  std::array<double, 2> step_seconds_{};
};

void add_counters(Profile& profile) {
  profile.mutable_job()->add_counters("PAPI_TOT_CYC");
  profile.mutable_job()->add_counters("PAPI_TOT_INS");
  Totals& totals = *profile.mutable_totals();
  for (const double rate : kEventsPerSecond) {
    totals.add_counter_ranks(totals.ranks());
    totals.add_counters(rate * totals.useful_seconds().sum());
    for (FunctionTime& time : *profile.mutable_function_times()) {
      time.add_counters(rate * time.seconds().sum());
    }
    for (PathTime& time : *profile.mutable_path_times()) {
      time.add_counters(time.activity() == IN_MPI ? 0 : rate * time.seconds().sum());
    }
    for (Rank& rank : *profile.mutable_ranks()) {
      rank.add_counters(rate * rank.useful_seconds());
    }
  }
}

}  // namespace

Profile profile_with_timeline(const SyntheticJob& job, int ticks_per_second) {
  Profile profile = synthetic_profile(job);
  add_counters(profile);
  SteppedRun run(job, profile);
  for (RankId first = 0; first < job.ranks; first += job.ranks_per_node) {
    const RankId end = std::min(first + job.ranks_per_node, job.ranks);
    merge_timeline(*profile.mutable_timeline(), run.record_node(first, end, ticks_per_second));
  }
  return profile;
}

Profile large_profile(int ranks) {
  constexpr std::size_t kFunctionsPerRank = 16;
  SyntheticJob job = imbalanced_job(ranks);
  job.filler_paths = ranks;
  while (job.functions.size() < kFunctionsPerRank) {
    const auto seed = static_cast<int>(job.functions.size());
    job.functions.push_back({"phase_" + std::to_string(seed),
                             [=](RankId rank) { return 0.02 + (rank * seed % 97) * 1e-5; }});
  }
  return profile_with_timeline(job, 50);
}

}  // namespace laggard::test
