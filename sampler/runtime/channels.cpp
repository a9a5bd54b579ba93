#include "sampler/runtime/channels.hpp"

#include <unordered_map>

namespace laggard::runtime {

std::array<std::uint16_t, 1U << kBucketBits> channel_buckets;

namespace {

using segment::kMaxChannels;
using segment::kMaxCommunicators;
using segment::Trouble;

/// Hands out the indexes of a table, freed ones first.
template <std::size_t kSize>
class Places {
 public:
  [[nodiscard]] std::size_t left(std::uint32_t ever_used) const {
    return kSize - ever_used + freed_count_;
  }
  std::uint16_t take(std::uint32_t& ever_used) {
    return freed_count_ > 0 ? freed_[--freed_count_] : ever_used++;
  }
  void give_back(std::uint16_t index) { freed_[freed_count_++] = index; }

 private:
  std::array<std::uint16_t, kSize> freed_{};
  std::size_t freed_count_ = 0;
};

Places<kMaxChannels> channel_places;
Places<kMaxCommunicators> communicator_places;

/// Each communicator's channels form a list, which starts at that of its collectives.
std::array<std::uint16_t, kMaxChannels> next_siblings;
std::array<std::uint16_t, kMaxChannels> last_posters;  ///< a thread's index plus 1
/// Posts went uncounted, so a channel that is opened later starts from the wrong number.
std::array<bool, kMaxCommunicators> has_overflowed;

std::uint16_t index_of_partner(int rank) {
  static auto& indexes = *new std::unordered_map<int, std::uint16_t>;
  if (rank < 0) {
    return 0;
  }
  if (const auto found = indexes.find(rank); found != indexes.end()) {
    return found->second;
  }
  const std::uint32_t index = header().partner_count;
  if (index == segment::kMaxPartners) {
    note_trouble(Trouble::too_many_partners);
    return 0;
  }
  this_rank.segment->partners[index].rank = rank;
  publish(header().partner_count, index + 1);
  return indexes[rank] = index;
}

Channel& add_channel(const Communicator& communicator, Route route, Operation pattern,
                     std::uint64_t id) {
  const std::uint16_t index = channel_places.take(header().channel_count);
  Channel& channel = channel_at(index);
  pattern.channel = index;
  pattern.communicator = communicator.index;
  pattern.lane = route.lane;
  channel.latest = pattern;
  channel.due = id == 0 ? segment::kForever : 0;
  channel.partner_index = route.side == Side::send ? index_of_partner(pattern.partner) : 0;
  channel.route = route.packed();
  this_rank.segment->doubtful_until[index] = 0;
  next_siblings[index] = last_posters[index] = 0;
  reset_post_log(index);
  publish(channel.id, id);
  publish(channel.handle, communicator.handle);

  std::uint16_t& bucket = bucket_of(channel.handle, channel.route);
  channel.next_in_bucket = bucket;
  publish(bucket, index);
  return channel;
}

void remove_channel(const Communicator& communicator, std::uint16_t index) {
  Channel& channel = channel_at(index);
  std::uint16_t* link = &bucket_of(channel.handle, channel.route);
  while (*link != index) {
    link = &channel_at(*link).next_in_bucket;
  }
  publish(*link, channel.next_in_bucket);
  publish(channel.handle, 0);
  if (channel.id != 0) {
    const bool is_collective = index == communicator.channel;
    this_rank.segment->closed_channels.push(
        {channel.id, channel.latest.number, is_collective ? communicator.members : 0,
         communicator.position, this_rank.segment->doubtful_until[index] == segment::kForever},
        read_cycles());
  }
  publish(channel.id, 0);
  channel_places.give_back(index);
}

std::uint64_t channel_id(const Communicator& communicator, Route route, int sender, int receiver) {
  const std::uint64_t pair = mix_ids(mix_ids(communicator.id, sender), receiver);
  return mix_ids(pair, Route{0, route.lane, route.side}.packed());
}

Operation pattern_for(Route route, int partner) {
  const bool sends = route.side == Side::send;
  Operation pattern{.partner = partner, .awaits = Awaits::partner};
  if (route.lane < segment::kTagLanes) {
    pattern.role = sends ? Role::send : Role::receive;
    pattern.wait = sends ? Wait::late_receiver : Wait::late_sender;
  } else {
    pattern.wait = route.lane == kExposureLane ? Wait::late_post : Wait::early_wait;
  }
  return pattern;
}

}  // namespace

Communicator& open_communicator(const Communicator& description) {
  const RankLock lock(this_rank.mutex);
  if (Communicator* const stale = find_communicator(description.handle)) {
    close_communicator(*stale);
  }
  const bool has_room = communicator_places.left(header().communicator_count) > 0;
  const std::uint16_t index = has_room ? communicator_places.take(header().communicator_count) : 0;
  Communicator& communicator =
      has_room ? communicator_at(index) : this_thread.scratch->unlisted_communicator;
  communicator = description;
  communicator.index = index;
  communicator.channel = 0;
  communicator.wildcard_lanes = 0;
  if (!has_room) {
    note_trouble(Trouble::too_many_communicators);
    communicator.id = 0;
    return communicator;
  }
  has_overflowed[index] = false;
  Operation pattern{.role = Role::collective};
  if (communicator.id == 0) {
    pattern.awaits = Awaits::unknown;
  } else if (communicator.members > 1) {
    pattern.awaits = Awaits::all_members;
    pattern.awaited_channel = mix_ids(communicator.id, kCollectiveLane);
  }
  const Channel& channel =
      add_channel(communicator, kCollectiveRoute, pattern, pattern.awaited_channel);
  publish(communicator.channel, channel.latest.channel);
  return communicator;
}

void close_communicator(Communicator& communicator) {
  const RankLock lock(this_rank.mutex);
  for (std::uint16_t index = communicator.channel; index != 0; index = next_siblings[index]) {
    remove_channel(communicator, index);
  }
  set_wildcard_lanes(communicator, 0);
  communicator.id = 0;
  publish(communicator.channel, 0);
  communicator_places.give_back(communicator.index);
}

Channel& open_channel(Communicator& communicator, Route route, int partner) {
  const RankLock lock(this_rank.mutex);
  if (Channel* const opened = find_channel(communicator.handle, route)) {
    return *opened;
  }
  // Every communicator that may still come is sure of a channel for its collectives.
  if (communicator.index == 0 || channel_places.left(header().channel_count) <=
                                     communicator_places.left(header().communicator_count)) {
    note_trouble(communicator.index == 0 ? Trouble::too_many_communicators
                                         : Trouble::too_many_channels);
    has_overflowed[communicator.index] = true;
    return unnumbered_channel();
  }
  Operation pattern = pattern_for(route, partner);
  std::uint64_t id = 0;
  if (communicator.id == 0 || partner < 0 || route.lane == kRemoteLane) {
    pattern.awaits = Awaits::unknown;
  } else {
    const bool sends = route.side == Side::send;
    const int sender = sends ? header().rank : partner;
    const int receiver = sends ? partner : header().rank;
    const Route opposite{0, route.lane, sends ? Side::receive : Side::send};
    id = channel_id(communicator, route, sender, receiver);
    pattern.awaited_channel = channel_id(communicator, opposite, sender, receiver);
  }
  Channel& channel = add_channel(communicator, route, pattern, id);
  next_siblings[channel.latest.channel] = next_siblings[communicator.channel];
  next_siblings[communicator.channel] = channel.latest.channel;
  if (has_overflowed[communicator.index]) {
    doubt(channel);
  }
  return channel;
}

void set_wildcard_lanes(Communicator& communicator, std::uint32_t lanes) {
  header().communicators_with_wildcards += (lanes != 0) - (communicator.wildcard_lanes != 0);
  publish(communicator.wildcard_lanes, lanes);
}

void doubt(Channel& channel, Cycles until) {
  Cycles& doubtful_until = this_rank.segment->doubtful_until[channel.latest.channel];
  publish(doubtful_until, std::max(doubtful_until, until));
  if (until == segment::kForever) {
    channel.latest.awaits = Awaits::unknown;
    note_trouble(Trouble::inexact_numbers);
  }
}

void number_concurrently(ThreadSlot& thread, Channel& channel, Operation& operation) {
  operation.number = std::atomic_ref(channel.latest.number).fetch_add(1) + 1;
  std::uint16_t& last_poster = last_posters[operation.channel];
  const std::size_t rival_index = peek(last_poster) - std::size_t{1};
  if (rival_index == thread.index) {
    return;
  }
  publish(last_poster, thread.index + 1);
  if (rival_index >= segment::kMaxThreads) {
    return;
  }
  // While the other thread is still in its call, the library may take the two in either order.
  ThreadSlot& rival = this_rank.segment->threads[rival_index];
  for (std::size_t index = 0; index < 2 && peek(rival.phase) == Phase::in_call; ++index) {
    Operation& racing = rival.operations[index];
    if (racing.channel == operation.channel && racing.number + 1 == operation.number) {
      publish(racing.awaits, Awaits::unknown);
      operation.awaits = Awaits::unknown;
      doubt(channel, read_cycles());
    }
  }
}

}  // namespace laggard::runtime
