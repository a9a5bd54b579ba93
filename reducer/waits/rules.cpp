#include "reducer/waits/rules.hpp"

#include <algorithm>

namespace laggard {
namespace {

constexpr Ruling kMet{Ruling::Need::met};
constexpr Ruling kUnknown{Ruling::Need::unknown};

// A rank and its agent may place a tick this far apart, as the clock's fit moves between them.
constexpr Nanos kTickSlack = 20'000;

/// A send that returns before its receive is posted was buffered, and waited for no one.
bool outlasts_receive(const PostFacts& post, const CallContext& context) {
  const TickedCall& call = context.call;
  if (post.state == wire::PostAnswer::NOT_YET) {
    return call.exit > context.window.end;
  }
  if (post.behind < call.need_count) {
    // A buffered send is short, so a long one may take the benefit of the clocks' error.
    const Nanos doubt =
        std::min(context.clock_error + post.clock_error, (call.exit - call.enter) / 2);
    return post.time - doubt < call.exit;
  }
  // A sender far ahead of its receiver: the receive came some time before the next tick.
  return post.time + to_nanos(2 * context.window.tick_seconds) < call.exit;
}

/// A call cannot end before the post that it needs, unless messages were matched wrongly.
bool is_impossible(const PostFacts& post, const CallContext& context) {
  const Nanos posted = post.state == wire::PostAnswer::NOT_YET ? context.window.end : post.time;
  return posted - context.clock_error - post.clock_error - kTickSlack > context.call.exit;
}

}  // namespace

Ruling rule_on_post(const Need& need, const PostFacts& post, const CallContext& context,
                    std::uint32_t tick_index) {
  if (post.state == wire::PostAnswer::UNKNOWN) {
    return kUnknown;
  }
  if (post.state == wire::PostAnswer::LONG_AGO) {
    return kMet;
  }
  const TickTime& tick = context.window.ticks[tick_index];
  const bool is_posted = post.state == wire::PostAnswer::POSTED;
  if (is_posted && (post.next_tick <= tick.tick || post.latest < tick.time - kTickSlack)) {
    return kMet;
  }
  if (is_posted && post.time < tick.time - kTickSlack) {
    return kUnknown;
  }
  if (!context.call.gave_up) {
    if (need.kind == LATE_RECEIVER && !outlasts_receive(post, context)) {
      return kMet;
    }
    if (need.kind == LATE_SENDER && is_impossible(post, context)) {
      return kUnknown;
    }
  }
  return {Ruling::Need::unmet, need.partner, is_posted ? post.time : kNever};
}

Ruling rule_on_group(const Need& need, const Progress& progress, std::uint32_t position,
                     std::uint32_t tick_index) {
  if (progress.doubtful) {
    return kUnknown;
  }
  const ProgressStep& step = progress.at(tick_index);
  if (step.last.rank == kNoRank) {
    return kUnknown;
  }
  if (step.count >= need.number) {
    return progress.is_complete() ? kMet : kUnknown;
  }
  if (need.from == Need::From::all_members || step.last.position < position) {
    return {Ruling::Need::unmet, step.last.rank, step.last_entry};
  }
  if (step.lowest.position < position) {
    return {Ruling::Need::unmet, step.lowest.rank, step.last_entry};
  }
  // The hindmost are all above this rank. If they are far behind, they may hide a lower one.
  return step.count + 1 == need.number && progress.is_complete() ? kMet : kUnknown;
}

}  // namespace laggard
