#include "reducer/node/reducer.hpp"

#include <algorithm>
#include <cmath>

#include "reducer/model/merge.hpp"
#include "reducer/model/spread.hpp"
#include "reducer/node/schedule.hpp"

namespace laggard {

using namespace schedule;

Reducer::Reducer(const ReducerSettings& settings, Host& host, Transport& transport,
                 const Names& names)
    : settings_(settings),
      interval_(to_nanos(settings.job.interval_seconds())),
      host_(host),
      transport_(transport),
      names_(names),
      shape_(transport.self(), transport.size(), settings.fan_out),
      outbox_(transport),
      directory_(shape_, outbox_),
      network_{shape_, directory_, outbox_},
      clock_(shape_, outbox_, [&host] { return host.local_time(); }),
      node_{{},
            Trails(network_),
            NodeProfile(names, settings.host_name,
                        std::min<std::size_t>(settings.job.counters_size(), kMaxCounters))},
      born_at_(host.local_time()),
      parent_heard_at_(born_at_) {
  *merged_.mutable_job() = settings.job;
  for (const AgentId child : shape_.children()) {
    children_[child].heard_at = born_at_;
  }
}

void Reducer::request_stop() {
  stop_requested_at_ = std::min(stop_requested_at_, host_.local_time());
}

Nanos Reducer::poll() {
  take_messages();
  // A second burst soon after the first gives the drift in time for the first window.
  if (clock_.bursts() < 1 ||
      (clock_.bursts() < 2 && host_.local_time() - born_at_ > kSecondBurstAfter)) {
    clock_.measure();
  }
  while (step()) {
  }
  outbox_.send_all();
  return time_to_next_poll();
}

void Reducer::take_messages() {
  while (std::optional<Transport::Message> message = transport_.receive()) {
    wire::Envelope envelope;
    if (envelope.ParseFromString(message->bytes)) {
      take(message->from, envelope);
    }
  }
  if (clock_.take_change() && phase_ != Phase::aligning) {
    instruct_ranks();
  }
}

void Reducer::take(AgentId from, wire::Envelope& envelope) {
  if (envelope.has_clock()) {
    clock_.receive(from, envelope.clock());
  }
  if (envelope.has_clock_line()) {
    clock_.receive(envelope.clock_line());
  }
  if (from == shape_.parent()) {
    parent_heard_at_ = host_.local_time();
  } else if (const auto child = children_.find(from); child != children_.end()) {
    child->second.heard_at = host_.local_time();
  }
  if (envelope.has_placement()) {
    directory_.receive(from, envelope.placement());
  }
  if (envelope.has_report()) {
    live_.update(from, *envelope.mutable_report()->mutable_changes());
    envelope.mutable_report()->clear_changes();
    children_[from].report = envelope.report();
  }
  if (envelope.has_orders()) {
    take_orders(envelope.orders());
  }
  if (envelope.has_finish()) {
    take_finish(envelope.finish());
  }
  if (envelope.has_exchange() && envelope.exchange().window() >= window_) {
    if (analysis_ && envelope.exchange().window() == window_) {
      analysis_->receive(from, envelope.exchange());
    } else if (phase_ != Phase::awaiting_results) {
      early_exchanges_.emplace_back(from, std::move(*envelope.mutable_exchange()));
    }
  }
  if (envelope.has_result()) {
    results_.push_back(std::move(*envelope.mutable_result()));
    children_[from].has_ended = true;
  }
}

void Reducer::take_orders(const wire::Orders& orders) {
  for (const AgentId child : shape_.children()) {
    *outbox_.to(child).mutable_orders() = orders;
    outbox_.send_to(child);
  }
  has_orders_ = has_orders_ || (analysis_ && orders.window() >= window_);
  const bool is_new_level = !tick_rate_ || tick_rate_->level != orders.level();
  if (orders.has_level()) {
    tick_rate_ = TickRate{orders.level(), orders.level_from_window()};
    if (is_new_level && phase_ != Phase::aligning) {
      instruct_ranks();
    }
  }
  if (orders.has_episode_slot()) {
    node_.profile.timeline().keep_episode(orders.window(), orders.episode_slot());
  }
  if (orders.load_balance() > 0) {
    host_.tell_load_balance(orders.load_balance());
  }
  if (orders.kill_ranks()) {
    host_.kill_ranks();
  }
}

void Reducer::take_finish(const wire::Finish& finish) {
  if (finish_) {
    return;
  }
  finish_ = finish;
  for (const AgentId child : shape_.children()) {
    *outbox_.to(child).mutable_finish() = finish;
  }
}

bool Reducer::step() {
  switch (phase_) {
    case Phase::aligning:
      return align();
    case Phase::asleep:
      return wake();
    case Phase::analysing:
      return analyse();
    case Phase::awaiting_reports:
      return report();
    case Phase::awaiting_orders:
      return await_orders();
    case Phase::awaiting_results:
      return gather_results();
    case Phase::finished:
      break;
  }
  return false;
}

bool Reducer::align() {
  if (!clock_.is_aligned() && host_.local_time() - born_at_ < kPatienceAtStart) {
    return false;
  }
  ticks_began_ = clock_.now();
  window_ = ticks_began_ / interval_;
  instruct_ranks();
  phase_ = Phase::asleep;
  return true;
}

bool Reducer::wake() {
  const Nanos now = clock_.now();
  if (!finish_ && should_finish()) {
    wire::Finish finish;
    finish.set_window(std::max<std::uint64_t>(window_ + 1, now / interval_) - 1);
    finish.set_end(now);
    take_finish(finish);
  }
  std::uint64_t due = (now - kSettleTime) / interval_ - 1;
  if (finish_) {
    due = std::max(window_, finish_->window());
  } else if (due < window_) {
    // Rings hold about a second's worth, however long the interval.
    if (interval_ > kSecond && host_.local_time() - observed_at_ >= kSecond) {
      observe(false);
    }
    return false;
  }
  const std::uint64_t missed = due - std::exchange(window_, due);
  begin_window(finish_ ? std::max(finish_->end(), start_of(due)) : start_of(due + 1));
  node_.profile.add_unjudged(static_cast<double>(missed) * to_seconds(interval_));
  phase_ = Phase::analysing;
  return true;
}

void Reducer::observe(bool want_detail) {
  const std::span<const Observation> observations = host_.read_ranks(want_detail);
  observed_at_ = host_.local_time();
  const Nanos now = clock_.now();
  node_.records.add(observations, now, start_of(window_) - interval_, ticks_began_);
  node_.profile.observe(observations, now);
  std::vector<RankId> new_ranks;
  for (std::size_t index = 0; index < observations.size(); ++index) {
    node_.trails.add_samples(observations[index], names_);
    was_overrun_ = was_overrun_ || observations[index].lost_since != kNever;
    if (index >= ranks_known_) {
      new_ranks.push_back(observations[index].rank);
    }
  }
  ranks_known_ = observations.size();
  if (!new_ranks.empty()) {
    directory_.add_own(std::move(new_ranks), observations.front().world_size);
  }
}

void Reducer::begin_window(Nanos end) {
  round_began_at_ = host_.local_time();
  has_orders_ = false;
  observe(finish_ || is_checkpoint_due());
  node_.profile.mark_interval();
  node_.profile.add_clock_error(clock_.error());
  if (!tick_rate_ && directory_.world_size() > 0) {
    tick_rate_ = first_tick_rate(directory_.world_size(), transport_.size());
  }
  Window window{window_, start_of(window_), end, {}, 0};
  host_.fill_ticks(window, tick_rate_.value_or(TickRate{}).level_in(window_));
  analysis_.emplace(network_, node_, std::move(window), awaited_children(), clock_.error());
  std::erase_if(early_exchanges_, [this](const auto& early) {
    if (early.second.window() == window_) {
      analysis_->receive(early.first, early.second);
    }
    return early.second.window() <= window_;
  });
  if (!finish_ && (windows_done_ < kWindowsOfCloseAlignment ||
                   (window_ + shape_.self()) % kWindowsBetweenAlignments == 0)) {
    clock_.measure();
  }
}

bool Reducer::analyse() {
  // Once the root has closed the window, no more answers will come.
  const double elapsed = has_orders_ ? 1 : round_elapsed() / kAnalysisDeadline;
  analysis_->advance(elapsed, finish_ && finish_->window() <= window_);
  if (!analysis_->is_done()) {
    return false;
  }
  outbox_.send_all();
  Profile changes = node_.profile.profile(Extent::changes);
  live_.update(shape_.self(), changes);
  phase_ = Phase::awaiting_reports;
  return true;
}

bool Reducer::report() {
  analysis_->advance(round_elapsed() / kAnalysisDeadline, false);
  // The parent listens until it has this report, which keeps it there for the clock's round trips.
  const bool is_ready =
      !clock_.is_measuring() && std::ranges::all_of(awaited_children(), [this](AgentId child) {
        return children_[child].report.window() >= window_;
      });
  const double deadline =
      std::lerp(kRootReportDeadline, kLeafReportDeadline, shape_.relative_depth());
  if (!is_ready && !has_orders_ && round_elapsed() < deadline) {
    return false;
  }
  wire::Report report;
  report.set_window(window_);
  const auto traffic = static_cast<double>(analysis_->traffic() + node_.records.take_traffic());
  report.set_load(std::max(traffic / (kTrafficPerSecond * to_seconds(interval_)),
                           std::exchange(was_overrun_, false) ? 2.0 : 0.0));
  report.set_has_live_ranks(host_.has_live_ranks());
  for (std::size_t index = 0; index < ranks_known_; ++index) {
    report.set_useful_share_sum(report.useful_share_sum() +
                                node_.profile.ranks().useful_shares(index).latest);
  }
  for (const auto& [agent, child] : children_) {
    report.set_load(
        std::max(report.load(), child.report.window() == window_ ? child.report.load() : 0));
    report.set_has_live_ranks(report.has_live_ranks() || child.report.has_live_ranks());
    report.set_useful_share_sum(report.useful_share_sum() + child.report.useful_share_sum());
  }
  if (shape_.is_root()) {
    give_orders(report);
  } else {
    *report.mutable_changes() = live_.take_changes();
    *outbox_.to(shape_.parent()).mutable_report() = report;
    if (!outbox_.send_to(shape_.parent())) {
      live_.put_back(report.changes());
    }
  }
  phase_ = Phase::awaiting_orders;
  return true;
}

void Reducer::give_orders(const wire::Report& report) {
  live_.apply_changes(merged_);
  const Totals& totals = merged_.totals();
  wire::Orders orders;
  orders.set_window(window_);
  if (totals.ranks() > 0) {
    job_has_ended_ = !report.has_live_ranks();
    const TickRate rate = next_tick_rate(tick_rate_.value_or(TickRate{}), window_, report.load(),
                                         settings_.max_tick_level);
    orders.set_level(rate.level);
    orders.set_level_from_window(rate.from_window);
    const Spread& useful = totals.recent().useful_share();
    orders.set_load_balance(useful.max() > 0 ? mean_of(useful, 0) / useful.max() : 0);
    orders.set_kill_ranks(host_.review(merged_));
    // A window in which ranks start or end says little about the job.
    const bool is_whole = totals.start_ns() <= start_of(window_) && totals.ranks_finalized() == 0 &&
                          report.has_live_ranks();
    if (is_whole || (finish_ && !has_episode_)) {
      if (const auto slot = episodes_.offer(window_, report.useful_share_sum() / totals.ranks())) {
        orders.set_episode_slot(*slot);
        has_episode_ = true;
      }
    }
  }
  take_orders(orders);
}

bool Reducer::await_orders() {
  analysis_->advance(1, false);
  if (!has_orders_ && round_elapsed() < kOrdersDeadline) {
    return false;
  }
  close_window();
  return true;
}

void Reducer::close_window() {
  analysis_.reset();
  outbox_.send_all();
  const bool is_last = finish_ && finish_->window() <= window_;
  if (ranks_known_ > 0 && (is_last || is_checkpoint_due())) {
    Profile shard = node_.profile.profile(Extent::everything);
    *shard.mutable_job() = settings_.job;
    host_.checkpoint(shard, is_last);
    if (is_last) {
      results_.push_back(std::move(shard));
    }
  }
  ++window_;
  windows_done_ += ranks_known_ > 0 ? 1 : 0;
  phase_ = is_last ? Phase::awaiting_results : Phase::asleep;
}

bool Reducer::gather_results() {
  if (!awaited_children().empty() &&
      round_elapsed() <
          std::lerp(kRootResultDeadline, kLeafResultDeadline, shape_.relative_depth())) {
    return false;
  }
  Profile result = merge_profiles(std::exchange(results_, {}));
  if (shape_.is_root()) {
    *result.mutable_job() = settings_.job;
    host_.conclude(result);
  } else {
    *outbox_.to(shape_.parent()).mutable_result() = std::move(result);
  }
  phase_ = Phase::finished;
  return true;
}

void Reducer::instruct_ranks() {
  const TickRate rate = tick_rate_.value_or(TickRate{});
  host_.instruct_ranks(clock_.fit(), rate.level, start_of(std::max(rate.from_window, window_ + 1)));
}

}  // namespace laggard
