#include "reducer/node/wait_totals.hpp"

#include <algorithm>
#include <cstdlib>

#include "reducer/model/spread.hpp"

namespace laggard {
namespace {

void add_unattributed(Waits& waits, double seconds) {
  waits.set_unattributed_seconds(std::max(waits.unattributed_seconds() + seconds, 0.0));
}

void add_span(Waits& waits, const Span& span) {
  if (!span.is_waiting()) {
    add_unattributed(waits, span.seconds);
    return;
  }
  const double seconds = span.seconds + span.earlier_seconds;
  add_wait(waits, span.moment->kind, seconds);
  add_unattributed(waits, -span.earlier_seconds);
  waits.set_variance(waits.variance() + span.variance);
  if (span.moment->wrong_order) {
    waits.set_wrong_order_seconds(waits.wrong_order_seconds() + seconds);
  }
}

/// Ranks share their ticks, so their sampling errors add up in full.
Waits with_shared_error(Waits waits, std::size_t ranks) {
  waits.set_variance(waits.variance() * static_cast<double>(ranks));
  return waits;
}

}  // namespace

void WaitTotals::observe(const Observation& observation) {
  RankWaits& rank = ranks_[observation.rank];
  const double elapsed = to_seconds(observation.end - std::max(rank.end, observation.start));
  rank.mpi_share =
      elapsed > 0 ? std::clamp((observation.mpi_seconds - rank.mpi_seconds) / elapsed, 0.0, 1.0)
                  : 0;
  rank.mpi_seconds = observation.mpi_seconds;
  rank.end = observation.end;
  for (const Sample& sample : observation.samples) {
    if (sample.site != 0) {
      rank.samples.push_back({sample.time, sample.site, sample.path});
      latest_paths_[sample.site] = sample.path;
    }
  }
}

void WaitTotals::add(std::span<Span> spans, const Window& window) {
  for (auto& [id, rank] : ranks_) {
    std::erase_if(rank.samples, [&](const CallSample& one) { return one.time < window.start; });
    if (!std::ranges::is_sorted(rank.samples, {}, &CallSample::time)) {
      std::ranges::sort(rank.samples, {}, &CallSample::time);
    }
  }
  for (Span& span : spans) {
    if (span.moment->state == Moment::State::transferring) {
      continue;
    }
    RankWaits& rank = ranks_[span.thread->rank];
    if (span.moment->site == 0) {
      add_unattributed(rank.waits, span.seconds * rank.mpi_share);
      continue;
    }
    span.path = path_of(span, rank);
    add_span(rank.waits, span);
    if (span.moment->region != 0) {
      add_span(regions_[span.moment->region], span);
    }
    WaitSite& site = sites_.add_seconds(combine_ids(span.moment->site, span.path), span.seconds);
    site.set_site(span.moment->site);
    site.set_path(span.path);
    add_span(*site.mutable_waits(), span);
  }
}

// The nearest sample from the same site: within the call itself, if that was long.
PathId WaitTotals::path_of(const Span& span, const RankWaits& rank) const {
  constexpr std::ptrdiff_t kReach = 4;
  const Nanos middle = span.first + (span.last - span.first) / 2;
  const auto after = std::ranges::lower_bound(rank.samples, middle, {}, &CallSample::time);
  const CallSample* nearest = nullptr;
  for (const CallSample& sample : std::span(after - std::min(kReach, after - rank.samples.begin()),
                                            after + std::min(kReach, rank.samples.end() - after))) {
    if (sample.site == span.moment->site &&
        (nearest == nullptr || std::abs(sample.time - middle) < std::abs(nearest->time - middle))) {
      nearest = &sample;
    }
  }
  if (nearest != nullptr) {
    return nearest->path;
  }
  const auto latest = latest_paths_.find(span.moment->site);
  return latest == latest_paths_.end() ? 0 : latest->second;
}

void WaitTotals::add_unjudged(double seconds) {
  for (auto& [id, rank] : ranks_) {
    add_unattributed(rank.waits, seconds * rank.mpi_share);
  }
}

Waits WaitTotals::of_rank(const Observation& observation) const {
  Waits waits = ranks_.at(observation.rank).waits;
  const double waited = total_of(waits) - wait_of(waits, WAIT_AT_FINALIZE);
  waits.set_unattributed_seconds(
      std::clamp(observation.mpi_seconds - waited, 0.0, waits.unattributed_seconds()));
  if (waited > observation.mpi_seconds) {
    const double scale = observation.mpi_seconds / waited;
    for (int kind = 0; kind < waits.seconds_size(); ++kind) {
      waits.set_seconds(kind, waits.seconds(kind) * (kind == WAIT_AT_FINALIZE ? 1 : scale));
    }
    waits.set_wrong_order_seconds(waits.wrong_order_seconds() * scale);
  }
  return waits;
}

double WaitTotals::unscaled_seconds() const {
  double seconds = 0;
  for (const auto& [id, rank] : ranks_) {
    seconds += total_of(rank.waits);
  }
  return seconds;
}

Waits WaitTotals::of_region(RegionId region) const {
  const auto entry = regions_.find(region);
  return entry == regions_.end() ? Waits{} : with_shared_error(entry->second, ranks_.size());
}

void WaitTotals::write_to(Profile& profile, Extent extent) {
  sites_.visit(extent, [&](const WaitSite& site) {
    WaitSite& row = *profile.add_wait_sites() = site;
    *row.mutable_waits() = with_shared_error(site.waits(), ranks_.size());
  });
}

}  // namespace laggard
