#include "reducer/waits/progress.hpp"

#include <algorithm>
#include <iterator>
#include <limits>
#include <utility>

namespace laggard {
namespace {

constexpr std::uint32_t kNoIndex = std::numeric_limits<std::uint32_t>::max();

/// Stands for a member whose records are missing. No count is lower, so it wins every merge.
ProgressStep unknown_step(std::uint32_t tick_index) {
  return {tick_index, 0, {}, kNever, {}};
}

void append_step(std::vector<ProgressStep>& steps, ProgressStep step) {
  const std::uint32_t tick_index = step.tick_index;
  if (!steps.empty()) {
    step.tick_index = steps.back().tick_index;
    if (step == steps.back()) {
      return;
    }
  }
  step.tick_index = tick_index;
  steps.push_back(step);
}

void find_steps(const GroupMember& member, const Window& window, std::vector<ProgressStep>& steps) {
  const std::vector<Post>& posts = member.history->posts;
  const Member self{member.rank, member.position};
  auto next = std::ranges::upper_bound(posts, window.ticks.front().tick, {}, &Post::next_tick);
  const bool has_gap = member.gap->overlaps(window.start, window.end);
  steps.clear();
  for (std::uint32_t index = 0; index < window.ticks.size(); ++index) {
    const TickTime& tick = window.ticks[index];
    while (next != posts.end() && next->next_tick <= tick.tick) {
      ++next;
    }
    if (has_gap && member.gap->overlaps(tick.time, tick.time + 1)) {
      append_step(steps, unknown_step(index));
    } else if (next != posts.end()) {
      append_step(steps, {index, next->number - 1, self, next->time, self});
    } else {
      append_step(steps, {index, member.history->count, self, kNever, self});
      if (!has_gap) {
        return;
      }
    }
  }
}

ProgressStep hindmost(const ProgressStep& first, const ProgressStep& second, std::uint64_t window) {
  if (first.last.rank == kNoRank || second.last.rank == kNoRank) {
    return unknown_step(0);
  }
  if (first.count != second.count) {
    return first.count < second.count ? first : second;
  }
  // Among members that have not entered yet, no rank should be named more often than another.
  const auto lateness = [window](const ProgressStep& step) {
    return std::pair(step.last_entry, combine_ids(window, step.last.rank));
  };
  ProgressStep step = lateness(first) > lateness(second) ? first : second;
  step.lowest = first.lowest.position < second.lowest.position ? first.lowest : second.lowest;
  return step;
}

std::uint32_t start_of_next(const std::vector<ProgressStep>& steps, std::size_t index) {
  return index + 1 < steps.size() ? steps[index + 1].tick_index : kNoIndex;
}

}  // namespace

const ProgressStep& Progress::at(std::uint32_t tick_index) const {
  return *std::prev(std::ranges::upper_bound(steps, tick_index, {}, &ProgressStep::tick_index));
}

Progress progress_of(const LocalGroup& group, const Window& window) {
  Progress all;
  Progress one{group.size, 1, false, {}};
  for (const GroupMember& member : group.members) {
    one.doubtful = member.history->doubtful;
    find_steps(member, window, one.steps);
    merge_progress(all, one, window.number);
  }
  return all;
}

void merge_progress(Progress& into, const Progress& from, std::uint64_t window) {
  if (into.members == 0) {
    into = from;
    return;
  }
  into.members += from.members;
  into.doubtful = into.doubtful || from.doubtful || into.size != from.size;
  std::vector<ProgressStep> merged;
  merged.reserve(std::max(into.steps.size(), from.steps.size()));
  std::size_t first = 0;
  std::size_t second = 0;
  for (std::uint32_t index = 0; index != kNoIndex;) {
    ProgressStep step = hindmost(into.steps[first], from.steps[second], window);
    step.tick_index = index;
    append_step(merged, step);
    const std::uint32_t first_next = start_of_next(into.steps, first);
    const std::uint32_t second_next = start_of_next(from.steps, second);
    index = std::min(first_next, second_next);
    first += first_next == index ? 1 : 0;
    second += second_next == index ? 1 : 0;
  }
  into.steps = std::move(merged);
}

wire::GroupProgress encode_progress(ChannelId channel, const Progress& progress) {
  wire::GroupProgress message;
  message.set_channel(channel);
  message.set_size(progress.size);
  message.set_members(progress.members);
  message.set_doubtful(progress.doubtful);
  ProgressStep before{0, 0, {}, 0, {}};
  for (const ProgressStep& step : progress.steps) {
    message.add_tick_indexes(step.tick_index);
    message.add_counts(static_cast<std::int64_t>(step.count - before.count));
    message.add_last_ranks(step.last.rank);
    message.add_last_positions(step.last.position);
    message.add_last_entries(step.last_entry - before.last_entry);
    message.add_lowest_ranks(step.lowest.rank);
    message.add_lowest_positions(step.lowest.position);
    before = step;
  }
  return message;
}

Progress decode_progress(const wire::GroupProgress& message) {
  Progress progress{message.size(), message.members(), message.doubtful(), {}};
  ProgressStep step{0, 0, {}, 0, {}};
  for (int index = 0; index < message.tick_indexes_size(); ++index) {
    step.tick_index = message.tick_indexes(index);
    step.count += message.counts(index);
    step.last = {message.last_ranks(index), message.last_positions(index)};
    step.last_entry += message.last_entries(index);
    step.lowest = {message.lowest_ranks(index), message.lowest_positions(index)};
    progress.steps.push_back(step);
  }
  return progress;
}

}  // namespace laggard
