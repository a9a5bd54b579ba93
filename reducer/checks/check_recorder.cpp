#include "reducer/checks/check_recorder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>

#include "reducer/checks/hang.hpp"
#include "reducer/model/check_rows.hpp"

namespace laggard {
namespace {

constexpr std::size_t kMaxCollectiveRows = 4096;
constexpr std::size_t kMaxEarlyCollectiveRows = 512;
constexpr std::uint64_t kEarlyCollectives = 32;
constexpr std::size_t kMaxTypeRows = 16384;
constexpr std::size_t kMaxMistakeRows = 256;
constexpr std::size_t kMaxListedLanes = 8192;
constexpr int kMaxPlacedOperations = 64;
constexpr RowKey kFirstOrderKey = 16;

/// A job can have very many narrow communicators, so in a healthy job only those that hold at
/// least this share of the ranks are compared between nodes.
constexpr std::uint64_t kWideShare = 64;

CallPlace place_of(SiteId id, const Names& names) {
  const SiteName& site = names.site(id);
  CallPlace place;
  place.set_call(site.call);
  place.set_function(names.function(site.function).name);
  place.set_file(site.source.file);
  place.set_line(site.source.line);
  return place;
}

SomeRanks only(RankId rank) {
  SomeRanks ranks;
  ranks.add_lowest(rank);
  ranks.set_count(1);
  return ranks;
}

Mistake mistake_row(const LocalMistake& mistake, RankId rank, const Names& names) {
  Mistake row;
  row.set_id(combine_ids(mistake.site, mistake.kind));
  row.set_kind(static_cast<Mistake::Kind>(mistake.kind));
  *row.mutable_place() = place_of(mistake.site, names);
  row.set_detail(mistake.detail);
  *row.mutable_ranks() = only(rank);
  row.set_count(mistake.count);
  return row;
}

/// Several addresses can name one site, and a rank must count once in a row.
std::vector<Mistake> mistake_rows(const std::vector<LocalMistake>& mistakes, RankId rank,
                                  const Names& names) {
  std::vector<Mistake> rows;
  for (const LocalMistake& mistake : mistakes) {
    Mistake row = mistake_row(mistake, rank, names);
    const auto same = std::ranges::find(rows, row.id(), &Mistake::id);
    if (same != rows.end()) {
      same->set_count(same->count() + row.count());
    } else if (Mistake::Kind_IsValid(mistake.kind)) {
      rows.push_back(std::move(row));
    }
  }
  return rows;
}

void write_operation(const OpenOperation& from, StuckRank::Operation& into) {
  into.set_kind(static_cast<StuckRank::Operation::Kind>(from.kind));
  into.set_communicator(from.communicator);
  into.set_partner(from.partner);
  into.set_tag(from.tag);
  into.set_number(from.number);
}

void write_calls(const MessageState& messages, const Names& names, StuckRank& row) {
  for (const OpenCall& open : messages.calls) {
    StuckRank::Call& call = *row.add_calls();
    *call.mutable_place() = place_of(open.site, names);
    call.set_ends_with_any(open.ends_with_any);
    call.set_is_polling(open.is_polling);
    for (const OpenOperation& operation : open.awaited) {
      StuckRank::Operation& awaited = *call.add_awaited();
      write_operation(operation, awaited);
      if (call.awaited_size() <= kMaxPlacedOperations) {
        *awaited.mutable_place() = place_of(operation.site, names);
      }
    }
  }
}

void write_history(const MessageState& messages, const Names& names, StuckRank& row) {
  for (const SiteId site : messages.last_calls) {
    *row.add_last_calls() = place_of(site, names);
  }
  for (const CommunicatorState& state : messages.communicators) {
    StuckRank::Communicator& communicator = *row.add_communicators();
    communicator.set_id(state.id);
    communicator.set_members(state.members);
    communicator.set_collectives(state.collectives);
    communicator.set_is_world(state.is_world);
  }
}

void write_counters(const MessageState& messages, StuckRank& row) {
  if (!messages.is_exact || messages.traffic.size() > kMaxListedLanes) {
    return;
  }
  row.set_is_exact(true);
  row.set_lane_count(messages.lanes);
  for (const OpenOperation& request : messages.requests) {
    if (request.kind == OpenOperation::Kind::receive ||
        request.kind == OpenOperation::Kind::other) {
      write_operation(request, *row.add_requests());
    }
  }
  for (const Traffic& traffic : messages.traffic) {
    StuckRank::Lane& lane = *row.add_lanes();
    lane.set_communicator(traffic.communicator);
    lane.set_partner(traffic.partner);
    lane.set_lane(traffic.lane);
    lane.set_sent(traffic.sent);
    lane.set_received(traffic.received);
  }
}

LocalMistake open_request(const OpenOperation& request) {
  if (request.kind != OpenOperation::Kind::receive) {
    return {.kind = Mistake::LEAKED_REQUEST, .site = request.site, .detail = "", .count = 1};
  }
  return {.kind = Mistake::RECEIVE_NEVER_COMPLETED,
          .site = request.site,
          .detail = fmt::format(
              "from {}, {}",
              request.partner == kAnySource ? "any rank" : fmt::format("rank {}", request.partner),
              request.tag == kAnyTag ? "any tag" : fmt::format("tag {}", request.tag)),
          .count = 1};
}

CheckEvidence collective_row(const SeenCollective& seen, RankId rank, const Names& names) {
  CheckEvidence row;
  row.set_id(combine_ids(seen.communicator, seen.number));
  CollectiveEvidence& collective = *row.mutable_collective();
  collective.set_communicator(seen.communicator);
  collective.set_members(seen.members);
  collective.set_number(seen.number);
  CollectiveEvidence::Variant& variant = *collective.add_variants();
  variant.set_id(
      combine_ids(combine_ids(id_of_text(seen.call + seen.operation + seen.element), seen.history),
                  combine_ids(seen.root, seen.bytes)));
  variant.set_history(seen.history);
  *variant.mutable_place() = place_of(seen.site, names);
  variant.set_call(seen.call);
  variant.set_operation(seen.operation);
  variant.set_root(seen.root);
  variant.set_bytes(seen.bytes);
  variant.set_element(seen.element);
  *variant.mutable_ranks() = only(rank);
  return row;
}

void add_steps(const Observation& observation, const Names& names, OrderEvidence& order) {
  std::map<SiteId, int> places;
  for (const SeenStep& seen : observation.checks.steps) {
    const auto [place, is_new] = places.try_emplace(seen.site, order.places_size());
    if (is_new) {
      *order.add_places() = place_of(seen.site, names);
    }
    order.set_rank(observation.rank);
    OrderEvidence::Step& step = *order.add_steps();
    step.set_kind(static_cast<OrderEvidence::Step::Kind>(seen.kind));
    step.set_communicator(seen.communicator);
    step.set_partner(seen.partner);
    step.set_tag(seen.tag);
    step.set_place(place->second);
  }
}

}  // namespace

void CheckRecorder::add(std::span<const Observation> observations, const Names& names, Nanos now) {
  watches_.resize(observations.size());
  for (std::size_t index = 0; index < observations.size(); ++index) {
    const Observation& observation = observations[index];
    Watch& watch = watches_[index];
    watch_progress(observation, watch, names, now);
    if (observation.state == RankState::finalized && !watch.is_settled &&
        !observation.checks.has_thread_that_may_call) {
      settle(observation, watch, names);
    }
    watch.mistakes = mistake_rows(observation.checks.mistakes, observation.rank, names);
    add_collectives(observation, observations.size() == observation.world_size, names);
    add_types(observation, names);
    add_steps(observation, names, watch.order);
  }
}

void CheckRecorder::watch_progress(const Observation& observation, Watch& watch, const Names& names,
                                   Nanos now) {
  const CheckObservation& checks = observation.checks;
  for (const Sample& sample : observation.samples) {
    watch.path = sample.thread == 0 ? sample.path : watch.path;
  }
  const auto known = stuck_.find(observation.rank);
  const bool has_finalized = observation.state == RankState::finalized;
  if (watch.since == 0 ||
      (has_finalized ? watch.finalized == 0 : checks.progress != watch.progress)) {
    watch.progress = checks.progress;
    watch.since = now;
    watch.finalized = has_finalized ? now : 0;
    watch.next_refresh = now + kRestBeforeRow;
    if (known != stuck_.end()) {
      known->second.Clear();
      known->second.set_rank(observation.rank);
    }
  }
  if (observation.state != RankState::running && !has_finalized && watch.gone == 0) {
    watch.gone = now;
  }

  const bool has_row = known != stuck_.end() && known->second.since_ns() != 0;
  const bool threads_changed =
      has_row && known->second.has_thread_that_may_call() != checks.has_thread_that_may_call;
  if (has_row && (watch.gone != 0 || (has_finalized && !threads_changed))) {
    // The row goes on showing the hang after the job was killed for it.
    StuckRank& row = known->second;
    if (row.gone_ns() != watch.gone && row.calls().empty() && !has_finalized) {
      write_history(checks.messages, names, row);
      write_counters(checks.messages, row);
    }
    row.set_gone_ns(watch.gone);
    return;
  }
  if (now < watch.next_refresh && !threads_changed) {
    return;
  }
  // Ever rarer, since a long computation is healthy.
  watch.next_refresh = now + (now - watch.since);

  StuckRank& row = stuck_[observation.rank];
  const Nanos noticed = has_row && !threads_changed ? row.noticed_ns() : now;
  row.Clear();
  row.set_rank(observation.rank);
  row.set_since_ns(watch.since);
  row.set_noticed_ns(noticed);
  row.set_finalized_ns(watch.finalized);
  row.set_gone_ns(watch.gone);
  row.set_path(watch.path);
  row.set_has_thread_that_may_call(checks.has_thread_that_may_call);
  if (observation.state != RankState::running || !checks.messages.calls.empty()) {
    write_calls(checks.messages, names, row);
    write_history(checks.messages, names, row);
  }
  if (!checks.has_thread_that_may_call) {
    write_counters(checks.messages, row);
  }
}

void CheckRecorder::settle(const Observation& observation, Watch& watch, const Names& names) {
  watch.is_settled = true;
  const MessageState& messages = observation.checks.messages;
  if (!messages.is_exact) {
    return;
  }
  std::vector<LocalMistake> open;
  std::ranges::transform(messages.requests, std::back_inserter(open), open_request);
  watch.open_requests = mistake_rows(open, observation.rank, names);
  // A receive that is still open may hold a message, so the counts would blame the wrong thing.
  if (std::ranges::count(open, Mistake::RECEIVE_NEVER_COMPLETED, &LocalMistake::kind) > 0) {
    return;
  }
  const auto world = std::ranges::find(messages.communicators, true, &CommunicatorState::is_world);
  for (const CommunicatorState& held : messages.communicators) {
    if (!held.is_world && held.members > 1) {
      add_to_ledger(holders_, holder_entry(short_id_of(held.id), held.members));
    }
  }
  for (const Traffic& traffic : messages.traffic) {
    const bool is_world =
        world != messages.communicators.end() && world->id == traffic.communicator;
    const std::uint32_t communicator = is_world ? 0 : short_id_of(traffic.communicator);
    add_to_ledger(messages_, {observation.rank, traffic.partner, traffic.lane, communicator,
                              static_cast<std::int64_t>(traffic.sent)});
    add_to_ledger(messages_, {traffic.partner, observation.rank, traffic.lane, communicator,
                              static_cast<std::int64_t>(-traffic.received)});
  }
  messages_.set_exact_ranks(messages_.exact_ranks() + 1);
  messages_.set_lane_count(messages.lanes);
}

void CheckRecorder::add_collectives(const Observation& observation, bool is_whole_job,
                                    const Names& names) {
  const bool has_ended = observation.state != RankState::running;
  const bool is_blocked = !observation.checks.messages.calls.empty();
  for (const SeenCollective& seen : observation.checks.collectives) {
    const CheckEvidence row = collective_row(seen, observation.rank, names);
    const auto shared = shared_collectives_.find(row.id());
    if (shared != shared_collectives_.end()) {
      merge_row(shared->second, row);
      continue;
    }
    const auto [own, is_new] = own_collectives_.try_emplace(row.id());
    merge_row(own->second, row);
    const auto& variants = own->second.collective().variants();
    const bool is_wide = seen.members * kWideShare >= observation.world_size;

    // The tree never forgets a row, so the room that is left goes to ever more telling ones.
    std::size_t room = 0;
    if (variants.size() > 1 || (!is_whole_job && is_wide && has_ended)) {
      room = 2 * kMaxCollectiveRows;
    } else if (!is_whole_job && (is_blocked || (is_wide && seen.number > kEarlyCollectives))) {
      room = kMaxCollectiveRows;
    } else if (!is_whole_job && is_wide) {
      room = kMaxEarlyCollectiveRows;
    }
    if (shared_collectives_.size() < room) {
      shared_collectives_.insert(own_collectives_.extract(own));
    } else if (variants[0].ranks().count() >= seen.members) {
      own_collectives_.erase(own);
    } else if (is_new) {
      own_order_.push_back(row.id());
    }
    if (own_order_.size() > kMaxCollectiveRows) {
      own_collectives_.erase(own_order_.front());
      own_order_.pop_front();
    }
  }
}

void CheckRecorder::add_types(const Observation& observation, const Names& names) {
  for (const SeenType& seen : observation.checks.types) {
    const RankId sender = seen.is_send ? observation.rank : seen.partner;
    const RankId receiver = seen.is_send ? seen.partner : observation.rank;
    const RowKey key =
        combine_ids(combine_ids(seen.communicator, seen.tag), combine_ids(sender, receiver));
    if (types_.size() >= kMaxTypeRows && !types_.contains(key)) {
      continue;
    }
    CheckEvidence& row = types_[key];
    row.set_id(key);
    TypeEvidence& types = *row.mutable_types();
    types.set_sender(sender);
    types.set_receiver(receiver);
    types.set_tag(seen.tag);
    TypeEvidence::Use& use = seen.is_send ? *types.add_sent() : *types.add_received();
    use.set_element(seen.element);
    *use.mutable_place() = place_of(seen.site, names);
  }
}

void CheckRecorder::write_to(Profile& profile) const {
  std::map<RowKey, Mistake> mistakes;
  for (const Watch& watch : watches_) {
    for (const auto* rows : {&watch.mistakes, &watch.open_requests}) {
      for (const Mistake& row : *rows) {
        if (const auto known = mistakes.find(row.id()); known != mistakes.end()) {
          merge_row(known->second, row);
        } else if (mistakes.size() < kMaxMistakeRows) {
          mistakes.emplace(row.id(), row);
        }
      }
    }
  }
  profile.clear_mistakes();
  for (auto& [key, row] : mistakes) {
    *profile.add_mistakes() = std::move(row);
  }

  profile.clear_stuck_ranks();
  for (const auto& [rank, row] : stuck_) {
    *profile.add_stuck_ranks() = row;
  }

  profile.clear_check_evidence();
  for (const auto& [key, ledger] :
       {std::pair(kMessageLedgerKey, &messages_), std::pair(kHolderLedgerKey, &holders_)}) {
    if (!ledger->sums().empty() || ledger->exact_ranks() > 0) {
      CheckEvidence& row = *profile.add_check_evidence();
      row.set_id(key);
      *row.mutable_ledger() = *ledger;
    }
  }
  for (const auto& [key, row] : shared_collectives_) {
    *profile.add_check_evidence() = row;
  }
  for (const Watch& watch : watches_) {
    if (!watch.order.steps().empty()) {
      CheckEvidence& row = *profile.add_check_evidence();
      row.set_id(kFirstOrderKey + watch.order.rank());
      *row.mutable_order() = watch.order;
    }
  }
  for (const auto& [key, row] : types_) {
    *profile.add_check_evidence() = row;
  }
}

}  // namespace laggard
