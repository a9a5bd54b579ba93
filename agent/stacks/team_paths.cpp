#include "agent/stacks/team_paths.hpp"

#include <algorithm>
#include <cstdlib>

namespace laggard {

void TeamPaths::start_batch() {
  const auto keep_last = [](std::vector<Moment>& moments) {
    if (!moments.empty()) {
      moments.erase(moments.begin(), moments.end() - 1);
    }
  };
  keep_last(serial_);
  keep_last(parallel_);
  for (auto& [body, moments] : parallel_by_body_) {
    keep_last(moments);
  }
  serial_time_ = 0;
}

void TeamPaths::note_leader(const Sample& sample, const PartialPath& partial) {
  const bool is_main = sample.thread == 0;
  if (partial.region == 0) {
    if (is_main) {
      serial_.push_back({sample.time, sample.path});
      serial_time_ += sample.duration;
    }
    return;
  }
  auto& same_body = parallel_by_body_[partial.region_body];
  if (is_main || same_body.empty()) {
    same_body.push_back({sample.time, partial.region});
  }
  if (is_main) {
    parallel_.push_back({sample.time, partial.region});
  }
}

const TeamPaths::Moment* TeamPaths::nearest(const std::vector<Moment>& moments, Nanos time) {
  if (moments.empty()) {
    return nullptr;
  }
  auto found = std::ranges::lower_bound(moments, time, {}, &Moment::time);
  if (found == moments.end() ||
      (found != moments.begin() && time - (found - 1)->time < found->time - time)) {
    --found;
  }
  return &*found;
}

PathId TeamPaths::region_at(Nanos time, std::uint64_t body) const {
  // A leader that was never seen in the body had little to do there, and waited at its end.
  for (const std::uint64_t leader_body : {body, std::uint64_t{0}}) {
    if (const auto moments = parallel_by_body_.find(leader_body);
        moments != parallel_by_body_.end()) {
      return nearest(moments->second, time)->path;
    }
  }
  return 0;
}

void TeamPaths::label_waits(std::span<Sample* const> waits, Nanos& idle_due) const {
  struct Wait {
    Sample* sample;
    const Moment* serial;
    const Moment* parallel;
    Nanos leaning;  ///< the lower, the more surely the main thread was outside regions
  };
  std::vector<Wait> ordered;
  for (Sample* sample : waits) {
    const auto distance_to = [sample](const Moment* moment) {
      return moment == nullptr ? kNever / 2 : std::abs(moment->time - sample->time);
    };
    const Moment* serial = nearest(serial_, sample->time);
    const Moment* parallel = nearest(parallel_, sample->time);
    ordered.push_back({sample, serial, parallel, distance_to(serial) - distance_to(parallel)});
  }
  std::ranges::sort(ordered, {}, &Wait::leaning);

  idle_due += serial_time_;
  for (const Wait& wait : ordered) {
    if (wait.serial != nullptr && idle_due > wait.sample->duration / 2) {
      idle_due -= wait.sample->duration;
      wait.sample->activity = THREAD_IDLE;
      wait.sample->path = wait.serial->path;
    } else {
      wait.sample->activity = THREAD_BARRIER;
      wait.sample->path = wait.parallel != nullptr ? wait.parallel->path : paths_.orphan_region();
    }
  }
  // More than sampling noise is time before the worker was started, and must not hide barriers.
  constexpr Nanos kMostCarriedNs = 100'000'000;
  idle_due = std::min(idle_due, kMostCarriedNs);
}

}  // namespace laggard
