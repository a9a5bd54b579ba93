#pragma once

// Gives communicators ids that all members agree on, without a message.

#include <array>
#include <cstdint>
#include <vector>

#include "sampler/mpi/handles.hpp"

namespace laggard::mpi::inline LAGGARD_FLAVOUR {

inline constexpr std::uint32_t kAnyTagLane = segment::kTagLanes;

/// What only the rank itself needs to know about a listed communicator.
struct CommunicatorDetail {
  struct Wildcards {
    std::uint32_t posted;
    std::uint32_t completed;
  };
  struct Epochs {
    std::vector<Operation> access;
    std::vector<Operation> exposure;
  };
  std::array<std::uint64_t, 32> world_ranks;  ///< a cache: a peer plus 1, then its world rank
  std::array<Wildcards, kAnyTagLane + 1> wildcards;
  Epochs* epochs;
};
inline std::array<CommunicatorDetail, segment::kMaxCommunicators> communicator_details;

/// Apart from the other details, so that a collective finds its log in the cache.
inline std::array<checks::CollectiveLog*, segment::kMaxCommunicators> collective_logs;

template <typename Handle>
Handle handle_of(const Communicator& communicator) {
  if constexpr (std::is_pointer_v<Handle>) {
    return reinterpret_cast<Handle>(communicator.handle);
  } else {
    return static_cast<Handle>(communicator.handle);
  }
}

void add_predefined_communicators();

/// For one that a collective on its parent has made; `seed` is 0 if the parent has no id.
void add_communicator(MPI_Comm communicator, std::uint64_t seed);

/// For one that its members have made among themselves.
void add_communicator_by_members(MPI_Comm communicator);

/// For a duplicate, a window or a persistent collective, which need not be usable yet.
Communicator& add_twin(const Communicator& parent, std::uint64_t handle, std::uint64_t id,
                       bool is_window);
void add_duplicate(const Communicator& parent, MPI_Comm communicator, std::uint64_t id);

void remove_communicator(Communicator& communicator);

/// Before the program frees one, in a call that may be nested.
void forget_communicator(const MPI_Comm* communicator);

/// For one that was made unseen, or is not valid: its operations cannot be numbered.
[[gnu::cold]] Communicator& adopt_communicator(MPI_Comm communicator);

inline Communicator& communicator_of(MPI_Comm communicator) {
  Communicator* const known = find_communicator(to_word(communicator));
  return known != nullptr ? *known : adopt_communicator(communicator);
}

/// A communicator and the channel of its collectives, found without touching the former.
struct Team {
  Communicator& communicator;
  Channel& channel;
};

inline Team team_of(MPI_Comm communicator) {
  if (Channel* const channel = find_channel(to_word(communicator), kCollectiveRoute)) [[likely]] {
    return {communicator_at(channel->latest.communicator), *channel};
  }
  Communicator& adopted = adopt_communicator(communicator);
  return {adopted, channel_at(adopted.channel)};
}

[[gnu::cold]] int look_up_world_rank(const Communicator& communicator, int peer);

/// kNobody if the peer does not exist, or is not in the world.
inline int world_rank(const Communicator& communicator, int peer) {
  if (peer < 0 || peer >= communicator.peers) [[unlikely]] {
    return segment::kNobody;
  }
  if (communicator.has_world_ranks != 0) {
    return peer;
  }
  const auto& cache = communicator_details[communicator.index].world_ranks;
  const std::uint64_t entry = peek(cache[peer % cache.size()]);
  return entry >> 32U == peer + 1U ? static_cast<int>(entry)
                                   : look_up_world_rank(communicator, peer);
}

[[gnu::cold]] Channel& open_route(Communicator& communicator, Route route);

inline Channel& channel_on(Communicator& communicator, Route route) {
  Channel* const known = find_channel(communicator.handle, route);
  return known != nullptr ? *known : open_route(communicator, route);
}

[[gnu::cold]] Channel& open_route(MPI_Comm communicator, Route route);

inline Channel& channel_on(MPI_Comm communicator, Route route) {
  Channel* const known = find_channel(to_word(communicator), route);
  return known != nullptr ? *known : open_route(communicator, route);
}

[[gnu::cold]] void find_neighbours(Communicator& communicator);

}  // namespace laggard::mpi::inline LAGGARD_FLAVOUR
