#include "agent/segments/channel_reader.hpp"

#include "agent/segments/segment_view.hpp"

namespace laggard {

using segment::peek;
using segment::Trouble;

void ChannelReader::read(const ClockMap& clock, Cycles now, Observation& into) {
  // Posts come last, so that every one up to a count is there.
  read_counts(into);
  read_closed(into);
  shared_.posts.drain(post_position_, [&](const segment::PostRecord& post) {
    const Tick slot = static_cast<Tick>(post.time_ns) >> ticks::kSlotBits;
    if (post.time_ns > 0) {
      into.posts.push_back(
          {post.channel, post.number, post.time_ns, slot + post.ticks_ahead, post.tag});
    }
  });
  if (const Cycles loss = shared_.posts.take_loss(); loss != 0) {
    into.lost_since = std::min(into.lost_since, clock.to_ns(loss));
  }
  into.has_uncounted_channels = into.has_uncounted_channels ||
                                shared_.closed_channels.take_loss() != 0 ||
                                has_trouble(shared_.header, Trouble::too_many_channels) ||
                                has_trouble(shared_.header, Trouble::too_many_communicators);
  // Questions about a moment arrive up to a reading later.
  doubt_horizon_ = previous_read_;
  previous_read_ = now;
}

bool ChannelReader::is_doubtful(std::size_t index) const {
  const segment::Operation& latest = shared_.channels[index].latest;
  if (peek(shared_.doubtful_until[index]) > doubt_horizon_) {
    return true;
  }
  if (latest.role != segment::Role::receive) {
    return false;
  }
  const auto& team = shared_.communicators[latest.communicator % segment::kMaxCommunicators];
  return (peek(team.wildcard_lanes) >> latest.lane % 32U & 1U) != 0;
}

void ChannelReader::read_counts(Observation& into) {
  const auto channels = used_part(shared_.channels, shared_.header.channel_count);
  reported_.resize(std::max(reported_.size(), channels.size()));
  for (std::size_t index = 1; index < channels.size(); ++index) {
    const segment::Channel& channel = channels[index];
    const ChannelCount count{peek(channel.id), peek(channel.latest.number), is_doubtful(index)};
    ChannelCount& reported = reported_[index];
    const bool is_new = count.channel != reported.channel;
    if (!is_new && count.number == reported.number && count.doubtful == reported.doubtful) {
      continue;
    }
    const bool is_collective = channel.latest.role == segment::Role::collective;
    const auto& team =
        shared_.communicators[channel.latest.communicator % segment::kMaxCommunicators];
    const Membership membership{count.channel, peek(team.members), peek(team.position), false};
    if (peek(channel.id) != count.channel) {
      continue;
    }
    if (is_new) {
      vanished_.push_back(reported.channel);
    }
    reported = count;
    if (count.channel != 0) {
      into.counts.push_back(count);
      if (is_new && is_collective) {
        join(membership, into);
      }
    }
  }
}

void ChannelReader::read_closed(Observation& into) {
  shared_.closed_channels.drain(closed_position_, [&](const segment::ClosedChannel& closed) {
    into.counts.push_back({closed.id, closed.number, closed.is_doubtful != 0});
    join({closed.id, closed.members, closed.position, false}, into);
    leave(closed.id, into);
  });
  for (const ChannelId channel : vanished_) {  // Its last word may have been lost.
    leave(channel, into);
  }
  vanished_.clear();
}

void ChannelReader::join(const Membership& membership, Observation& into) {
  if (membership.size > 1 && membership.size <= into.world_size &&
      membership.position < membership.size &&
      memberships_.emplace(membership.channel, membership).second) {
    into.memberships.push_back(membership);
  }
}

void ChannelReader::leave(ChannelId channel, Observation& into) {
  if (auto entry = memberships_.extract(channel)) {
    entry.mapped().left = true;
    into.memberships.push_back(entry.mapped());
  }
}

}  // namespace laggard
