#include "reducer/node/node_profile.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "reducer/model/rows.hpp"
#include "reducer/model/spread.hpp"

namespace laggard {
namespace {

constexpr std::size_t kFunctionsPerRank = 16;
constexpr std::size_t kPartnersPerRank = 64;

/// The root holds every rank's row at the end, so rows get shorter as ranks get more.
std::size_t within_memory(std::size_t entries, std::uint32_t world_size) {
  constexpr std::size_t kRanksWithFullDetail = 8192;
  return std::min(entries, entries * kRanksWithFullDetail / std::max(world_size, 1U));
}

}  // namespace

NodeProfile::NodeProfile(const Names& names, const std::string& host, std::size_t counter_count)
    : names_(names),
      samples_(names, counter_count),
      calls_(names),
      ranks_(host, counter_count, samples_, waits_) {}

void NodeProfile::observe(std::span<const Observation> observations, Nanos now) {
  observations_ = observations;
  observed_at_ = now;
  checks_.add(observations, names_, now);
  threads_.add(observations, names_);
  for (std::size_t index = 0; index < observations.size(); ++index) {
    const Observation& observation = observations[index];
    samples_.add(index, observation);
    waits_.observe(observation);
    timeline_.set_lifetime(observation.rank, observation.start, observation.end);
    timeline_.add_samples(observation.rank, observation.samples, names_);
  }
}

std::vector<WantedTrail> NodeProfile::add_waits(const JudgedWindow& judged, std::span<Span> spans) {
  judged_seconds_ += to_seconds(judged.window.end - judged.window.start);
  ticks_ += to_seconds(judged.window.end - judged.window.start) / judged.window.tick_seconds;
  waits_.add(spans, judged.window);
  timeline_.add_window(judged);
  return ledger_.book(spans, judged.window);
}

void NodeProfile::explain_waits(const JudgedWindow& judged, std::span<const Span> spans,
                                const Trails& trails, bool is_last) {
  ledger_.explain(trails);
  critical_walk_.walk(spans, judged, trails, is_last);
}

void NodeProfile::add_clock_error(Nanos error) {
  clock_error_seconds_ = std::max(clock_error_seconds_, to_seconds(error));
}

Profile NodeProfile::profile(Extent extent) {
  Profile profile;
  if (observations_.empty()) {
    return profile;
  }
  Totals& totals = *profile.mutable_totals() = ranks_.totals(observations_);
  totals.set_oldest_update_ns(observed_at_);
  totals.set_clock_error_seconds(clock_error_seconds_);
  totals.set_ticks_per_second(judged_seconds_ > 0 ? ticks_ / judged_seconds_ : 0);
  samples_.write_to(profile, extent);
  waits_.write_to(profile, extent);
  calls_.write_to(profile, observations_, extent);
  critical_walk_.write_to(profile, extent == Extent::changes);
  write_causes(profile, extent);
  checks_.write_to(profile);
  threads_.write_to(profile);
  write_message_sizes(profile, observations_);
  write_regions(profile, observations_, waits_);
  write_notices(profile, observations_);
  if (names_.has_folded_paths()) {
    Notice& notice = *profile.add_notices();
    notice.set_text("A node met more than " + std::to_string(Names::kMaxPaths) +
                    " call paths. Time on further ones is shown under (folded).");
    notice.set_ranks(totals.ranks());
    notice.set_first_rank(observations_.front().rank);
  }
  write_names(profile, extent);
  if (extent == Extent::everything) {
    write_detail(profile);
  }
  return profile;
}

void NodeProfile::write_names(Profile& profile, Extent extent) {
  const auto first_untold = [extent](const auto& all, std::size_t& told) {
    return all.begin() + (extent == Extent::changes ? std::exchange(told, all.size()) : 0);
  };
  std::for_each(first_untold(names_.functions(), functions_told_), names_.functions().end(),
                [&](const FunctionName& name) {
                  Function& row = *profile.add_functions();
                  row.set_id(name.id);
                  row.set_name(name.name);
                  row.set_module(name.module);
                  row.set_file(name.file);
                });
  std::for_each(first_untold(names_.paths(), paths_told_), names_.paths().end(),
                [&](const PathName& name) {
                  CallPath& row = *profile.add_paths();
                  row.set_id(name.id);
                  row.set_parent(name.parent);
                  row.set_function(name.function);
                  row.set_owner(name.owner);
                });
}

// What was blamed must shrink with the waits, where those were cut to fit the time in MPI.
double NodeProfile::scale_of_waits(const Profile& profile) const {
  const double unscaled = waits_.unscaled_seconds();
  return unscaled > 0 ? total_of(profile.totals().waits()) / unscaled : 1;
}

void NodeProfile::write_causes(Profile& profile, Extent extent) {
  for (Cause& cause : ledger_.causes(scale_of_waits(profile))) {
    *profile.add_causes() = std::move(cause);
  }
  if (extent == Extent::everything) {
    return;
  }
  // The tree never forgets a row, so a cause that new evidence has cleared is told as empty.
  std::unordered_map<RowKey, Cause> cleared = std::exchange(causes_told_, {});
  for (const Cause& cause : profile.causes()) {
    cleared.erase(key_of(cause));
    Cause& empty = causes_told_[key_of(cause)];
    empty.set_path(cause.path());
    empty.set_region(cause.region());
    empty.set_blocked(cause.blocked());
  }
  for (auto& [key, empty] : cleared) {
    *profile.add_causes() = std::move(empty);
  }
}

void NodeProfile::write_detail(Profile& profile) {
  const std::uint32_t world_size = profile.totals().world_size();
  std::vector<Rank*> rows;
  for (std::size_t index = 0; index < observations_.size(); ++index) {
    Rank& row = *profile.add_ranks() = ranks_.row(index, observations_[index]);
    const std::size_t partners = within_memory(kPartnersPerRank, world_size);
    write_partners(*row.mutable_sent_to(), observations_[index].partners, partners);
    write_partners(*row.mutable_got_from(), observations_[index].sources, partners);
    ledger_.write_waited_for(row);
    keep_largest(*row.mutable_waited_for(), within_memory(kMaxWaiters, world_size));
    rows.push_back(&row);
  }
  samples_.write_functions(rows, within_memory(kFunctionsPerRank, world_size));
  ledger_.write_culprits(profile, scale_of_waits(profile));
  timeline_.write_to(*profile.mutable_timeline());
}

}  // namespace laggard
