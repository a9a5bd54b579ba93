#include "reducer/blame/account.hpp"

#include "reducer/blame/tally.hpp"
#include "reducer/model/rows.hpp"

namespace laggard {
namespace {

constexpr std::size_t kMaxPlaces = 32;

}  // namespace

Cost cost_of(const Span& span) {
  const double seconds = span.seconds + span.earlier_seconds;
  return span.moment->partner == span.moment->culprit ? Cost{seconds, 0} : Cost{0, seconds};
}

void Damage::add(const Span& span) {
  const Cost cost = cost_of(span);
  cost_ += cost;
  variance_ += span.variance;
  waiters_[span.thread->rank] += cost.total();
  add_place({span.moment->site, span.path, span.moment->kind, cost.total()});
}

void Damage::add(const Damage& other, double share, bool is_passed_on) {
  cost_ += is_passed_on ? Cost{0, other.seconds() * share}
                        : Cost{other.cost_.direct * share, other.cost_.propagated * share};
  variance_ += other.variance_ * share * share;
  for (const auto& [rank, seconds] : other.waiters_) {
    waiters_[rank] += seconds * share;
  }
  for (auto [key, place] : other.places_) {
    place.seconds *= share;
    add_place(place);
  }
}

void Damage::add_place(const Place& place) {
  const auto [entry, is_new] =
      places_.try_emplace(combine_ids(place.site + place.kind, place.path), place);
  if (!is_new) {
    entry->second.seconds += place.seconds;
  }
  prune(places_, kMaxPlaces, [](const Place& other) { return other.seconds; });
}

Cause Damage::to_row(double share) const {
  Cause row;
  row.set_direct_seconds(cost_.direct * share);
  row.set_propagated_seconds(cost_.propagated * share);
  // Waiters share their ticks, so their errors add up in full.
  row.set_variance(variance_ * static_cast<double>(waiters_.size()) * share * share);
  for (const auto& [rank, seconds] : waiters_) {
    RankShare& waiter = *row.add_waiters();
    waiter.set_rank(rank);
    waiter.set_seconds(seconds * share);
  }
  keep_largest(*row.mutable_waiters(), kMaxWaiters);
  const auto place = heaviest(places_, [](const Place& other) { return other.seconds; });
  if (place != places_.end()) {
    row.set_wait_site(place->second.site);
    row.set_wait_path(place->second.path);
    row.set_wait_kind(place->second.kind);
    row.set_wait_site_seconds(place->second.seconds * share);
  }
  return row;
}

}  // namespace laggard
