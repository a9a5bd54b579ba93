#include "reducer/blame/critical_walk.hpp"

#include <algorithm>

#include "reducer/blame/tally.hpp"

namespace laggard {
namespace {

constexpr Nanos kLongestDelay = 120'000'000'000;

}  // namespace

void CriticalWalk::walk(std::span<const Span> spans, const JudgedWindow& judged,
                        const Trails& trails, bool is_last) {
  if (judged.threads.empty()) {
    return;
  }
  std::unordered_map<RankId, double> waited;
  std::unordered_map<RankId, Nanos> last_wait;
  for (const Span& span : spans) {
    if (span.stands_for_rank && span.is_waiting()) {
      waited[span.thread->rank] += span.seconds;
      last_wait[span.thread->rank] = span.last;
    }
  }
  const RankId rank = waited.empty() ? judged.threads.front().rank
                                     : heaviest(waited, [](double one) { return one; })->first;
  if (walked_until_ == 0) {
    walked_until_ = trails.find(rank)->known_from;
  }
  if (is_last || judged.window.end - walked_until_ > kLongestDelay) {
    walk_back(trails, rank, judged.window.end);
  } else if (!waited.empty()) {
    walk_back(trails, rank, last_wait[rank]);
  }
}

void CriticalWalk::walk_back(const Trails& trails, RankId rank, Nanos from) {
  const RankId own_rank = rank;
  Nanos time = from;
  // A tick at which the path jumped shows the culprit at work, whatever its older spans say.
  Nanos jumped_at = kNever;
  while (time > walked_until_) {
    const Trail& trail = *trails.find(rank);
    const Nanos earliest = std::max(walked_until_, trail.known_from);
    const std::span<const TrailSpan> spans = trail.spans(earliest, std::min(time, jumped_at - 1));
    const auto wait = std::find_if(spans.rbegin(), spans.rend(),
                                   [](const TrailSpan& span) { return span.culprit != kTransfer; });
    if (wait == spans.rend()) {
      add_leg(trail, earliest, time);
      if (rank == own_rank || earliest >= time) {
        break;
      }
      rank = own_rank;
      time = earliest;
      continue;
    }
    add_leg(trail, wait->last, time);
    time = wait->last;
    if (trails.find(wait->culprit) != nullptr) {
      rank = wait->culprit;
    } else {
      time = wait->first;  // where the path went meanwhile is not known
    }
    jumped_at = time;
  }
  walked_until_ = std::max(walked_until_, from);
}

void CriticalWalk::add_leg(const Trail& trail, Nanos from, Nanos to) {
  seconds_ += to_seconds(std::max<Nanos>(to - from, 0));
  for (const TrailSample& sample : trail.samples(from, to)) {
    FunctionSeconds& function = functions_[sample.function];
    function.seconds += sample.seconds;
    function.has_changed = true;
  }
  for (const TrailSpan& span : trail.spans(from, to)) {
    mpi_seconds_ += span.culprit == kTransfer ? span.seconds : 0;
  }
}

void CriticalWalk::write_to(Profile& profile, bool only_changes) {
  Totals& totals = *profile.mutable_totals();
  totals.set_critical_walks(seconds_ > 0 ? 1 : 0);
  totals.set_critical_seconds(seconds_);
  totals.set_critical_mpi_seconds(mpi_seconds_);
  for (auto& [id, function] : functions_) {
    if (!only_changes || std::exchange(function.has_changed, false)) {
      CriticalTime& row = *profile.add_critical_times();
      row.set_function(id);
      row.set_seconds(function.seconds);
    }
  }
}

}  // namespace laggard
