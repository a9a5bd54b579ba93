#include "reducer/waits/post_history.hpp"

#include <algorithm>
#include <iterator>
#include <limits>

namespace laggard {
namespace {

void drop_before(std::vector<Post>& posts, Nanos horizon) {
  const auto first_recent =
      std::ranges::find_if(posts, [horizon](const Post& post) { return post.time >= horizon; });
  if (first_recent != posts.begin()) {
    posts.erase(posts.begin(), std::prev(first_recent));
  }
}

bool tags_differ(std::int32_t first, std::int32_t second) {
  return first >= 0 && second >= 0 && first != second;
}

}  // namespace

void PostHistory::add(const Observation& observation, Nanos now, Nanos horizon) {
  horizon_ = horizon;
  knows_all_channels_ = knows_all_channels_ && !observation.has_uncounted_channels;
  for (const Post& post : observation.posts) {
    ChannelHistory& history = channels_[post.channel];
    std::vector<Post>& posts = history.posts;
    if (posts.size() == posts.capacity()) {
      drop_before(posts, horizon);
    }
    // Threads log apart, so their records of one channel can arrive out of order.
    auto place = posts.end();
    while (place != posts.begin() && std::prev(place)->number > post.number) {
      --place;
    }
    posts.insert(place, post);
    history.count = std::max(history.count, post.number);
    history.changed = now;
  }
  for (const ChannelCount& count : observation.counts) {
    ChannelHistory& history = channels_[count.channel];
    history.count = std::max(history.count, count.number);
    history.doubtful = count.doubtful;
    history.changed = now;
  }
  if (observation.lost_since != kNever) {
    add_gap(observation.lost_since, now);
  }
}

void PostHistory::add_gap(Nanos from, Nanos to) {
  gap_.from = gap_.to > horizon_ ? std::min(gap_.from, from) : from;
  gap_.from = std::max(gap_.from, std::min(from, horizon_));
  gap_.to = std::max(gap_.to, to);
}

void PostHistory::limit_channels(std::size_t limit) {
  if (channels_.size() <= limit) {
    return;
  }
  std::vector<Nanos> times;
  times.reserve(channels_.size());
  for (const auto& [id, history] : channels_) {
    times.push_back(history.changed);
  }
  const auto middle = times.begin() + times.size() / 2;
  std::ranges::nth_element(times, middle);
  std::erase_if(channels_, [median = *middle](const auto& entry) {
    return entry.second.changed <= median && !entry.second.is_group;
  });
  knows_all_channels_ = false;
}

PostFacts PostHistory::look_up(ChannelId channel, std::uint64_t number, std::int32_t tag) const {
  const auto entry = channels_.find(channel);
  if (entry == channels_.end()) {
    return {knows_all_channels_ ? wire::PostAnswer::NOT_YET : wire::PostAnswer::UNKNOWN};
  }
  const ChannelHistory& history = entry->second;
  if (history.doubtful) {
    return {};
  }
  if (number > history.count) {
    return {wire::PostAnswer::NOT_YET};
  }
  const auto next = std::ranges::upper_bound(history.posts, number, {}, &Post::number);
  const Post* post = next == history.posts.begin() ? nullptr : &*std::prev(next);
  const bool is_exact = post != nullptr && post->number == number;
  if (is_exact && tags_differ(post->tag, tag)) {
    return {};
  }
  const Nanos earliest = post == nullptr ? 0 : post->time;
  const Nanos latest = next == history.posts.end() ? history.changed : next->time;
  if (!is_exact && gap_.overlaps(std::max(earliest, horizon_), latest)) {
    // Its own record may have been lost. All that is certain is that it came before the gap's end.
    return {wire::PostAnswer::POSTED, earliest, std::numeric_limits<Tick>::max(), number,
            std::min(latest, gap_.to)};
  }
  if (post == nullptr) {
    return {wire::PostAnswer::LONG_AGO};
  }
  return {wire::PostAnswer::POSTED, post->time, post->next_tick, number - post->number,
          is_exact ? post->time : latest};
}

}  // namespace laggard
