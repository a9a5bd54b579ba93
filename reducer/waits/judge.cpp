#include "reducer/waits/judge.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

namespace laggard {
namespace {

// Shares of the time for judging.
constexpr double kChildrenDeadline = 0.4;
constexpr double kStragglerGrace = 0.15;

wire::PostQuestion question_about(const Need& need) {
  wire::PostQuestion question;
  question.set_rank(need.partner);
  question.set_channel(need.channel);
  question.set_number(need.number);
  question.set_tag(need.tag);
  return question;
}

bool is_on_group(const Need& need) {
  return need.from == Need::From::all_members || need.from == Need::From::lower_members;
}

std::uint32_t index_of_tick(const Window& window, Tick tick) {
  return std::ranges::lower_bound(window.ticks, tick, {}, &TickTime::tick) - window.ticks.begin();
}

std::uint32_t index_of_time(const Window& window, Nanos time) {
  return std::ranges::lower_bound(window.ticks, time, {}, &TickTime::time) - window.ticks.begin();
}

}  // namespace

Judge::Judge(const Network& network, NodeRecords& records, Standings standings, Window window,
             std::set<AgentId> awaited_children, Nanos clock_error)
    : network_(network),
      records_(records),
      standings_(std::move(standings)),
      clock_error_(clock_error),
      judged_{std::move(window), {}},
      collectives_(network, records, judged_.window, std::move(awaited_children)),
      one_sided_(network, records, judged_.window, clock_error),
      posts_(network.outbox, judged_.window.number),
      chains_(network.outbox, judged_.window.number) {
  for (RankRecords& rank : records.ranks()) {
    add_rank(rank);
  }
}

void Judge::add_rank(RankRecords& records) {
  std::map<std::uint32_t, std::uint32_t> rows;
  for (const TickedCall& call : records.calls) {
    rows.try_emplace(call.thread);
  }
  if (rows.empty()) {
    rows.try_emplace(0);
  }
  first_row_[records.rank] = judged_.threads.size();
  for (auto& [thread, row] : rows) {
    row = add_row(records, thread);
    judged_.threads[row].share = 1.0 / records.mpi_threads;
    mark_gap(records, row);
  }
  for (const TickedCall& call : records.calls) {
    add_call(records, call, rows[call.thread]);
  }
}

std::uint32_t Judge::add_row(const RankRecords& records, std::uint32_t thread) {
  JudgedThread& added = judged_.threads.emplace_back();
  added.rank = records.rank;
  added.thread = thread;
  added.moments.resize(judged_.window.ticks.size());
  stages_.resize(stages_.size() + added.moments.size(), Stage::settled);
  return judged_.threads.size() - 1;
}

void Judge::mark_gap(const RankRecords& records, std::uint32_t row) {
  const Gap& gap = records.posts.gap();
  const std::uint32_t end = index_of_time(judged_.window, std::min(gap.to, records.gone));
  for (std::uint32_t index = index_of_time(judged_.window, gap.from); index < end; ++index) {
    judged_.threads[row].moments[index].state = Moment::State::unattributed;
  }
}

void Judge::add_call(RankRecords& records, const TickedCall& call, std::uint32_t row) {
  const Window& window = judged_.window;
  const std::uint32_t first =
      std::max(index_of_tick(window, call.first_tick), index_of_time(window, records.start));
  const std::uint32_t end = call.exit == kNever ? index_of_time(window, records.gone)
                                                : index_of_tick(window, call.end_tick);
  if (first >= end) {
    return;
  }
  JudgedThread& thread = judged_.threads[row];
  const bool is_known = call.needs == TickedCall::Needs::known;
  Moment moment;
  moment.state =
      is_known && call.need_count == 0 ? Moment::State::transferring : Moment::State::unattributed;
  moment.site = call.site;
  moment.region = call.region;
  moment.call_exit = std::min(call.exit, window.end);
  std::fill(thread.moments.begin() + first, thread.moments.begin() + end, moment);

  double& open_seconds = records.open_seconds[call.thread];
  const double earlier_seconds = call.enter < window.start ? open_seconds : 0;
  open_seconds = 0;
  if (call.needs == TickedCall::Needs::open) {
    open_seconds = earlier_seconds + (end - first) * window.tick_seconds;
  } else if (is_known && call.need_count > 0) {
    thread.earlier_seconds += earlier_seconds;
    open_calls_.push_back({&records, &call, row, first, end});
    std::fill_n(&stage_of(row, first), end - first, Stage::call_open);
  }
}

void Judge::receive(AgentId from, const wire::Exchange& exchange) {
  collectives_.receive(from, exchange);
  one_sided_.receive(from, exchange);
  posts_.receive(from, exchange.post_questions(), exchange.post_answers());
  chains_.receive(from, exchange.chain_questions(), exchange.chain_answers());
  for (const wire::ChainAnswer& answer : exchange.chain_answers()) {
    informants_.try_emplace(answer.culprit(), from);
    standings_.try_emplace(answer.culprit(), Standing{answer.useful_share(), answer.steady_share(),
                                                      answer.pacer(), answer.pacer_share()});
  }
}

void Judge::advance(double elapsed) {
  collectives_.advance(elapsed > kChildrenDeadline * (1 - network_.shape.relative_depth() * 0.75));
  one_sided_.advance(elapsed);
  std::size_t still_open = 0;
  for (OpenCall& at : open_calls_) {
    if (!try_call(at)) {
      open_calls_[still_open++] = at;
    }
  }
  open_calls_.resize(still_open);
  std::erase_if(open_orders_, [this](const OrderCheck& check) { return try_order(check); });
  std::vector<ChainEnd> latest_ends(open_chains_.empty() ? 0 : judged_.window.ticks.size());
  std::erase_if(open_chains_,
                [&](const Cell& cell) { return try_chain(cell, latest_ends[cell.tick_index]); });

  // Clock error can close a ring of waits across nodes. Those few must not hold up the rest.
  if (!nearly_done_at_ && open_calls_.empty() && open_chains_.size() * 50 <= waits_found_) {
    nearly_done_at_ = elapsed;
  }
  const bool is_complete = open_calls_.empty() && open_chains_.empty() && open_orders_.empty();
  if (is_complete || elapsed >= 1 || elapsed > nearly_done_at_.value_or(1) + kStragglerGrace) {
    give_up();
  }

  // A question that reaches an agent other than the rank's own came along the tree.
  posts_.serve([this](const wire::PostQuestion& question) {
    const std::optional<PostFacts> post = post_of(question, true);
    return post ? std::optional(answer_of(*post)) : std::nullopt;
  });
  chains_.serve([this](const wire::ChainQuestion& question) -> std::optional<wire::ChainAnswer> {
    const std::optional<RankId> culprit =
        culprit_behind(question.rank(), question.tick_index(), true);
    if (!culprit) {
      return std::nullopt;
    }
    wire::ChainAnswer answer;
    answer.set_culprit(*culprit);
    const Standing& standing = standings_[*culprit];
    answer.set_useful_share(standing.useful_share);
    answer.set_steady_share(standing.steady_share);
    answer.set_pacer(standing.pacer);
    answer.set_pacer_share(standing.pacer_share);
    return answer;
  });
}

void Judge::give_up() {
  if (!std::exchange(is_done_, true)) {
    open_calls_.clear();
    open_chains_.clear();
    open_orders_.clear();
    std::ranges::fill(stages_, Stage::settled);
  }
}

// A call may be tried several times, so the node's own records are consulted only in the last.
bool Judge::gather_evidence(const OpenCall& at) {
  const std::span needs(&at.records->needs[at.call->first_need], at.call->need_count);
  evidence_.clear();
  bool has_all = true;
  for (const Need& need : needs) {
    if (need.kind == LATE_RECEIVER && !at.asks_receivers) {
      continue;
    }
    Evidence& evidence = evidence_.emplace_back();
    evidence.need = &need;
    if (is_on_group(need)) {
      evidence.progress = collectives_.find(need.channel);
      has_all = has_all && evidence.progress != nullptr;
      if (need.from == Need::From::lower_members) {
        evidence.position = records_.position_in(need.channel, at.records->rank);
      }
    } else if (OneSided::rules_on(need)) {
      for (std::uint32_t tick_index = at.first; tick_index < at.end; ++tick_index) {
        const auto ruling = one_sided_.rule(need, at.records->rank, *at.call, tick_index);
        has_all = has_all && ruling.has_value();
        evidence.one_sided.push_back(ruling.value_or(Ruling{}));
      }
    } else if (evidence.local = records_.find(need.partner); evidence.local == nullptr) {
      const auto post = post_of(question_about(need), need.from == Need::From::root);
      has_all = has_all && post.has_value();
      evidence.post = post.value_or(PostFacts{});
    }
  }
  for (Evidence& evidence : evidence_) {
    if (has_all && evidence.local != nullptr) {
      const Need& need = *evidence.need;
      evidence.post = evidence.local->posts.look_up(need.channel, need.number, need.tag);
      evidence.post.clock_error = clock_error_;
    }
  }
  return has_all;
}

bool Judge::try_call(OpenCall& at) {
  if (!gather_evidence(at)) {
    return false;
  }
  // Receivers count only when nothing else is missing, so most calls need not ask about them.
  if (evidence_.size() < at.call->need_count &&
      worst_ruling(at, at.end - 1).first.need != Ruling::Need::unmet) {
    at.asks_receivers = true;
    return try_call(at);
  }
  const Nanos awaited_post = rule_on_tick(at, at.first);
  for (std::uint32_t index = at.first + 1; index < at.end; ++index) {
    rule_on_tick(at, index);
  }
  const Moment& first = judged_.threads[at.row].moments[at.first];
  if (first.state == Moment::State::waiting && first.kind == LATE_SENDER &&
      at.call->next_receive.number != 0) {
    open_orders_.push_back({at, awaited_post});
  }
  return true;
}

std::pair<Ruling, const Need*> Judge::worst_ruling(const OpenCall& at,
                                                   std::uint32_t tick_index) const {
  const CallContext context{*at.call, judged_.window, clock_error_};
  // A call waits for the latest of its needs, and for receivers only when nothing else is missing.
  const auto order = [](const Ruling& ruling, const Need& need) {
    return std::tuple(ruling.need, need.kind != LATE_RECEIVER, ruling.until);
  };
  Ruling worst;
  const Need* worst_need = &at.records->needs[at.call->first_need];
  for (const Evidence& evidence : evidence_) {
    const Need& need = *evidence.need;
    const Ruling ruling =
        is_on_group(need) ? rule_on_group(need, *evidence.progress, evidence.position, tick_index)
        : OneSided::rules_on(need) ? evidence.one_sided[tick_index - at.first]
                                   : rule_on_post(need, evidence.post, context, tick_index);
    if (order(ruling, need) > order(worst, *worst_need)) {
      worst = ruling;
      worst_need = &need;
    }
  }
  return {worst, worst_need};
}

Nanos Judge::rule_on_tick(const OpenCall& at, std::uint32_t tick_index) {
  const auto [worst, worst_need] = worst_ruling(at, tick_index);
  Moment& moment = judged_.threads[at.row].moments[tick_index];
  Stage& stage = stage_of(at.row, tick_index);
  stage = Stage::settled;
  if (worst.need == Ruling::Need::met || worst.partner == at.records->rank) {
    moment.state = Moment::State::transferring;
  } else if (worst.need == Ruling::Need::unmet) {
    moment.state = Moment::State::waiting;
    moment.kind = worst_need->kind;
    moment.partner = worst.partner;
    if (worst.partner != kNoRank) {
      const bool is_direct =
          worst_need->from == Need::From::partner || OneSided::rules_on(*worst_need);
      stage = is_direct ? Stage::chain_open : Stage::chain_open_via_tree;
      open_chains_.push_back({at.row, tick_index});
    }
    ++waits_found_;
  }
  return worst.until;
}

bool Judge::try_order(const OrderCheck& check) {
  const auto post = post_of(question_about(check.at.call->next_receive), false);
  if (!post) {
    return false;
  }
  if (post->state == wire::PostAnswer::LONG_AGO ||
      (post->state == wire::PostAnswer::POSTED && post->time < check.awaited_post)) {
    for (std::uint32_t index = check.at.first; index < check.at.end; ++index) {
      Moment& moment = judged_.threads[check.at.row].moments[index];
      moment.wrong_order = moment.state == Moment::State::waiting && moment.kind == LATE_SENDER;
    }
  }
  return true;
}

// At one tick many ranks wait for the same partner, so the latest answer is worth keeping.
bool Judge::try_chain(const Cell& cell, ChainEnd& latest) {
  Moment& moment = judged_.threads[cell.row].moments[cell.tick_index];
  Stage& stage = stage_of(cell.row, cell.tick_index);
  if (latest.partner != moment.partner) {
    latest = {moment.partner,
              culprit_behind(moment.partner, cell.tick_index, stage == Stage::chain_open_via_tree)};
  }
  const std::optional<RankId> culprit = latest.culprit;
  if (culprit) {
    moment.culprit = *culprit == judged_.threads[cell.row].rank ? kNoRank : *culprit;
    stage = Stage::settled;
  }
  return culprit.has_value();
}

std::optional<PostFacts> Judge::post_of(const wire::PostQuestion& question, bool via_tree) {
  if (const RankRecords* records = records_.find(question.rank())) {
    PostFacts post = records->posts.look_up(question.channel(), question.number(), question.tag());
    post.clock_error = clock_error_;
    return post;
  }
  if (!network_.directory.may_be_elsewhere(question.rank())) {
    return PostFacts{};
  }
  const auto* answer = posts_.ask(question, [&] { return next_hop(question.rank(), via_tree); });
  return answer == nullptr ? std::nullopt : std::optional(facts_of(*answer));
}

std::optional<RankId> Judge::culprit_behind(RankId rank, std::uint32_t tick_index, bool via_tree) {
  if (tick_index >= judged_.window.ticks.size()) {
    return kNoRank;
  }
  for (std::size_t hops = 0; hops <= first_row_.size(); ++hops) {
    const auto local = first_row_.find(rank);
    if (local == first_row_.end()) {
      wire::ChainQuestion question;
      question.set_rank(rank);
      question.set_tick_index(tick_index);
      const auto* answer = chains_.ask(question, [&] { return next_hop(rank, via_tree); });
      return answer == nullptr ? std::nullopt : std::optional(answer->culprit());
    }
    const Moment& moment = judged_.threads[local->second].moments[tick_index];
    const Stage stage = stage_of(local->second, tick_index);
    if (stage == Stage::call_open) {
      return std::nullopt;
    }
    if (stage == Stage::settled) {
      // A rank that may itself be waiting is not blamed.
      const bool is_free =
          moment.state == Moment::State::outside_mpi || moment.state == Moment::State::transferring;
      return is_free ? rank : moment.culprit;
    }
    rank = moment.partner;
    via_tree = stage == Stage::chain_open_via_tree;
  }
  return kNoRank;  // a ring
}

AgentId Judge::next_hop(RankId rank, bool via_tree) const {
  const AgentId agent = network_.directory.agent_of(rank);
  if (agent == kNoAgent || agent == network_.shape.self()) {
    return kNoAgent;
  }
  return via_tree ? network_.shape.toward(agent) : agent;
}

Judge::Stage& Judge::stage_of(std::uint32_t row, std::uint32_t tick_index) {
  return stages_[row * judged_.window.ticks.size() + tick_index];
}

AgentId Judge::informant_of(RankId culprit) const {
  const auto entry = informants_.find(culprit);
  return entry == informants_.end() ? kNoAgent : entry->second;
}

std::size_t Judge::traffic() const {
  return collectives_.traffic() + one_sided_.traffic() + posts_.traffic() + chains_.traffic() +
         stages_.size() / 2;
}

}  // namespace laggard
