#include "agent/segments/rank_reader.hpp"

#include "agent/segments/message_state.hpp"
#include "agent/segments/segment_view.hpp"

namespace laggard {
namespace {

using segment::Life;
using segment::peek;
using segment::Trouble;

static_assert(segment::kSizeBuckets == kSizeBuckets);

constexpr std::uint32_t kLargestWorld = 1U << 25U;

struct TroubleText {
  Trouble trouble;
  const char* text;
};

constexpr std::array kTroubleTexts = std::to_array<TroubleText>({
    {Trouble::too_many_sites,
     "MPI was called from more than 3,584 places; the later ones are counted together, by call."},
    {Trouble::too_many_threads,
     "More than 255 threads used MPI at once, so the rest are not timed and count only once they "
     "end; or /dev/shm was full, and some threads are not counted at all."},
    {Trouble::too_many_channels,
     "Over 14,000 combinations of communicator, partner and tag were in use; time in MPI on the "
     "later ones is unattributed, and their bytes are not shown by partner."},
    {Trouble::too_many_communicators,
     "More than 2,047 communicators and windows were in use at once; time in MPI on the later "
     "ones is unattributed, and their bytes are not shown by partner."},
    {Trouble::too_many_partners,
     "A rank sent to more than 4,095 others; its bytes to the later ones are counted together."},
    {Trouble::too_many_requests,
     "More than about 8,000 requests were in use at once; time spent waiting for the rest may be "
     "unattributed, and no deadlock can be proved."},
    {Trouble::too_many_regions,
     "There were more than 255 regions, counting each place in their nesting; the later ones have "
     "no figures."},
    {Trouble::too_many_locks,
     "A rank held more than 256 locks at once; waiting for the rest is not shown as contention."},
    {Trouble::unknown_communicators,
     "Some communicators reach outside this job, or were made inside another MPI call; time in "
     "MPI on them is unattributed."},
});

RankState state_of(Life life, bool has_gone) {
  switch (life) {
    case Life::finalized:
      return RankState::finalized;
    case Life::exited:
      return RankState::exited;
    case Life::aborted:
      return RankState::aborted;
    default:
      return has_gone ? RankState::died : RankState::running;
  }
}

Cycles paused_up_to(const segment::Header& header, Cycles end) {
  const Cycles since = peek(header.paused_since);
  return peek(header.paused_cycles) + (since != 0 && since < end ? end - since : 0);
}

}  // namespace

RankReader::RankReader(segment::Segment& shared, pid_t pid, Names& names, NodeStacks& node)
    : shared_(shared),
      pid_(pid),
      places_(shared, pid, names, node),
      calls_(shared, places_),
      channels_(shared),
      marks_(shared.marks) {}

std::optional<Observation> RankReader::introduce(const ClockMap& clock) {
  const segment::Header& header = shared_.header;
  if (peek(header.life) == Life::starting) {
    return std::nullopt;
  }
  Observation observation;
  observation.rank = peek(header.rank);
  observation.world_size = peek(header.world_size);
  if (observation.world_size > kLargestWorld ||
      static_cast<std::uint32_t>(observation.rank) >= observation.world_size) {
    return std::nullopt;
  }
  observation.mpi_library = text_in(header.library);
  start_ = peek(header.start);
  observation.start = observation.end = clock.to_ns(start_);
  return observation;
}

void RankReader::read(const segment::Schedule& schedule, std::optional<Cycles> gone_since,
                      bool want_detail, Observation& into) {
  into.clear_news();
  if (has_read_last_words_) {
    into.checks.collectives.clear();
    into.checks.types.clear();
    into.checks.steps.clear();
    return;
  }
  has_read_last_words_ = gone_since.has_value();
  const Cycles now = gone_since.value_or(read_cycles());
  read_totals(schedule.clock, now, gone_since.has_value(), into);
  if (want_detail || into.state != RankState::running) {
    read_partners(into);
  }
  calls_.read(schedule, now, gone_since.has_value(), into);
  channels_.read(schedule.clock, now, into);
  marks_.read(schedule.clock, into);
  places_.stacks().read(schedule.clock, into);
  read_checks(into);
}

void RankReader::read_totals(const ClockMap& clock, Cycles now, bool has_gone, Observation& into) {
  const Cycles end = read_life(clock, now, has_gone, into);
  const Cycles lifetime = end - start_;
  const Cycles paused = std::min(paused_up_to(shared_.header, end), lifetime);
  into.paused_seconds = clock.to_seconds(paused);

  // The time of a call that is just ending is in no total for an instant.
  const Cycles in_mpi = read_sites(clock, end, into);
  mpi_cycles_ = std::min(std::max(mpi_cycles_, in_mpi), (lifetime - paused) * into.mpi_threads);
  into.mpi_seconds = clock.to_seconds(mpi_cycles_) / into.mpi_threads;
  read_regions(clock, {lifetime - paused, mpi_cycles_}, into);

  into.notices.clear();
  // The rank may be in the middle of writing it.
  if (std::string fault = text_in(shared_.header.region_fault); fault.ends_with("figures.")) {
    into.notices.push_back({std::move(fault), 0});
  }
  for (const TroubleText& notice : kTroubleTexts) {
    if (has_trouble(shared_.header, notice.trouble)) {
      into.notices.push_back({notice.text, 0});
    }
  }
}

Cycles RankReader::read_life(const ClockMap& clock, Cycles now, bool has_gone, Observation& into) {
  const segment::Header& header = shared_.header;
  start_ = std::min(start_, now);
  const RankState state = state_of(peek(header.life), has_gone);
  if (end_) {
    into.state = state == RankState::finalized ? state : into.state;
    return *end_;
  }
  into.state = state;
  Cycles end = now;
  if (state != RankState::running) {
    // It may have ended just after `now` was read.
    const Cycles latest = has_gone ? now : read_cycles();
    end = state == RankState::died ? now : std::clamp(peek(header.end), start_, latest);
    end_ = end;
    into.end_code = state == RankState::died ? 0 : peek(header.end_code);
  }
  into.end = std::max(into.start, clock.to_ns(end));
  return end;
}

Cycles RankReader::read_sites(const ClockMap& clock, Cycles end, Observation& into) {
  const std::size_t site_count = used_part(shared_.sites, shared_.header.site_count).size();
  const std::uint32_t finalize_site = peek(shared_.header.finalize_site);
  Cycles in_mpi = 0;
  std::uint32_t communicating_threads = 0;
  into.sites.clear();
  into.message_sizes = {};
  for (const auto& thread : used_part(shared_.threads, shared_.header.thread_count)) {
    const ThreadView view(thread);
    const Cycles before = in_mpi;
    for (std::size_t bucket = 0; bucket < kSizeBuckets; ++bucket) {
      into.message_sizes[bucket] += thread.message_sizes[bucket];
    }
    for (std::uint32_t site = 1; site < site_count; ++site) {
      const segment::SiteTotals& totals = thread.sites[site];
      const std::uint64_t count = peek(totals.count);
      if (count == 0) {
        continue;
      }
      Cycles cycles = peek(totals.cycles);
      if (site == view.current.site && view.still_holds(thread) &&
          peek(thread.polled_until) == view.polled_until) {
        cycles += view.uncharged_cycles(end);
      }
      // MPI_Finalize lies after the measured time.
      cycles = site == finalize_site ? 0 : std::min(cycles, end - start_);
      in_mpi += cycles;
      into.sites.push_back({places_.site_at(site), count, peek(totals.bytes),
                            clock.to_seconds(cycles), totals.is_estimated != 0});
    }
    communicating_threads += in_mpi != before ? 1 : 0;
  }
  into.mpi_threads = std::max(communicating_threads, 1U);
  return in_mpi;
}

void RankReader::read_regions(const ClockMap& clock, segment::RegionClock now, Observation& into) {
  constexpr int kAttempts = 4;
  const auto regions = used_part(shared_.regions, shared_.header.region_count);
  into.regions.clear();
  for (std::size_t index = 1; index < regions.size(); ++index) {
    segment::Region region{};
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      const std::uint32_t version = peek(shared_.header.region_version);
      region = regions[index];
      std::atomic_thread_fence(std::memory_order_acquire);
      if (version % 2 == 0 && version == peek(shared_.header.region_version)) {
        break;
      }
    }
    if (region.is_open != 0) {
      region.total.elapsed += now.elapsed - std::min(now.elapsed, region.at_entry.elapsed);
      region.total.in_mpi += now.in_mpi - std::min(now.in_mpi, region.at_entry.in_mpi);
    }
    const double elapsed = clock.to_seconds(std::min(region.total.elapsed, now.elapsed));
    const double in_mpi = clock.to_seconds(region.total.in_mpi) / into.mpi_threads;
    into.regions.push_back({places_.region_at(index), places_.region_path(index), region.visits,
                            elapsed, std::min(in_mpi, elapsed), region.is_spoilt != 0});
  }
}

void RankReader::read_partners(Observation& into) const {
  into.partners.clear();
  into.sources.clear();
  const auto partners = used_part(shared_.partners, shared_.header.partner_count);
  for (std::size_t index = 0; index < partners.size(); ++index) {
    const segment::Partner partner = partners[index];
    const bool is_named = index > 0 && static_cast<std::uint32_t>(partner.rank) < into.world_size;
    if (partner.messages > 0) {
      into.partners.push_back({is_named ? partner.rank : kNoRank, partner.messages, partner.bytes});
    }
    if (partner.gets > 0) {
      into.sources.push_back({is_named ? partner.rank : kNoRank, partner.gets, partner.got_bytes});
    }
  }
}

void RankReader::read_checks(Observation& into) {
  CheckObservation& checks = into.checks;
  const std::uint64_t progress = read_progress(shared_);
  const bool is_at_rest = progress == checks.progress || into.state != RankState::running;
  checks.progress = progress;
  checks.messages = is_at_rest ? read_message_state(shared_, places_) : MessageState{};
  board_.read(
      {.board = shared_.board,
       .pid = pid_,
       .is_at_rest = is_at_rest,
       .state = into.state,
       .mpi_threads = into.mpi_threads,
       .name_call = [this](std::uint32_t family) { return places_.call_in_family(family); },
       .name_site = [this](std::string_view call,
                           std::uint64_t caller) { return places_.site_for(call, caller); }},
      checks);
}

}  // namespace laggard
