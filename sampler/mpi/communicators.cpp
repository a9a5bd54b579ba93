#include "sampler/mpi/communicators.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "sampler/mpi/groups.hpp"

namespace laggard::mpi::inline LAGGARD_FLAVOUR {
namespace {

constexpr std::uint64_t kWorldSeed = 1;
constexpr std::uint64_t kSelfSeed = 2;

/// It has no members if the handle is not valid.
Communicator describe(MPI_Comm handle) {
  Communicator communicator{};
  int is_inter = 0;
  if (handle == MPI_Comm{} || handle == MPI_COMM_NULL ||
      LAGGARD_REAL(PMPI_Comm_test_inter)(handle, &is_inter) != MPI_SUCCESS) {
    return communicator;
  }
  communicator.handle = to_word(handle);
  communicator.is_inter = is_inter != 0;
  LAGGARD_REAL(PMPI_Comm_rank)(handle, &communicator.rank);
  LAGGARD_REAL(PMPI_Comm_size)(handle, &communicator.local_size);
  communicator.position = communicator.rank;
  communicator.members = communicator.peers = communicator.local_size;
  if (is_inter != 0) {
    LAGGARD_REAL(PMPI_Comm_remote_size)(handle, &communicator.peers);
    communicator.members += communicator.peers;
  }
  return communicator;
}

Communicator& list(const Communicator& description) {
  const RankLock lock(this_rank.mutex);
  if (Communicator* const stale = find_communicator(description.handle)) {
    remove_communicator(*stale);
  }
  return open_communicator(description);
}

void open_collective_log(Communicator& communicator) {
  if (communicator.id != 0 && communicator.is_inter == 0) {
    collective_logs[communicator.index] = checks::open_log(communicator.id, communicator.members);
  }
}

std::vector<int> neighbours_in_grid(MPI_Comm handle) {
  int dimensions = 0;
  LAGGARD_REAL(PMPI_Cartdim_get)(handle, &dimensions);
  std::vector<int> neighbours(2 * dimensions, MPI_PROC_NULL);
  for (int axis = 0; axis < dimensions; ++axis) {
    LAGGARD_REAL(PMPI_Cart_shift)
    (handle, axis, 1, &neighbours[2 * axis], &neighbours[2 * axis + 1]);
  }
  return neighbours;
}

std::vector<int> neighbours_in_graph(MPI_Comm handle, int rank) {
  int count = 0;
  LAGGARD_REAL(PMPI_Graph_neighbors_count)(handle, rank, &count);
  std::vector<int> neighbours(count);
  if (count > 0) {
    LAGGARD_REAL(PMPI_Graph_neighbors)(handle, rank, count, neighbours.data());
  }
  return neighbours;
}

std::vector<int> sources_in_distributed_graph(MPI_Comm handle, int& out_degree) {
  int in_degree = 0;
  int is_weighted = 0;
  LAGGARD_REAL(PMPI_Dist_graph_neighbors_count)(handle, &in_degree, &out_degree, &is_weighted);
  // No array may be null, even an empty one.
  std::vector<int> sources(in_degree + 1);
  std::vector<int> unused(std::max(in_degree, out_degree) + 1);
  LAGGARD_REAL(PMPI_Dist_graph_neighbors)
  (handle, in_degree, sources.data(), unused.data(), out_degree, unused.data(), unused.data());
  sources.pop_back();
  return sources;
}

}  // namespace

void add_predefined_communicators() {
  add_communicator(MPI_COMM_SELF, kSelfSeed);
  add_communicator(MPI_COMM_WORLD, kWorldSeed);
  Communicator& world = communicator_of(MPI_COMM_WORLD);
  world.is_world = world.has_world_ranks = 1;
}

void add_communicator(MPI_Comm communicator, std::uint64_t seed) {
  Communicator description = describe(communicator);
  if (description.members == 0) {
    return;
  }
  // The communicators that one call makes have no member in common, so any one tells them apart.
  int first = world_rank_in(Group::local(communicator).handle(), 0);
  if (description.is_inter != 0) {
    const int first_remote = world_rank_in(Group::remote(communicator).handle(), 0);
    description.position += first_remote < first ? description.peers : 0;
    first = std::min(first, first_remote);
  }
  if (seed == 0 || first < 0) {
    note_trouble(segment::Trouble::unknown_communicators);
  } else {
    description.id = mix_ids(seed, first);
  }
  open_collective_log(list(description));
}

void add_communicator_by_members(MPI_Comm communicator) {
  const Communicator description = describe(communicator);
  if (description.members == 0) {
    return;
  }
  std::vector<int> members = world_ranks_in(Group::local(communicator).handle());
  if (description.is_inter != 0) {
    const std::vector<int> remote = world_ranks_in(Group::remote(communicator).handle());
    members.insert(remote < members ? members.begin() : members.end(), remote.begin(),
                   remote.end());
  }
  std::uint64_t seed = 0;
  if (std::ranges::count(members, segment::kNobody) == 0) {
    for (const int member : members) {
      seed = mix_ids(seed, member);
    }
    static auto& made_so_far = *new std::unordered_map<std::uint64_t, std::uint64_t>;
    const RankLock lock(this_rank.mutex);
    seed = mix_ids(seed, made_so_far[seed]++);
  }
  add_communicator(communicator, seed);
}

Communicator& add_twin(const Communicator& parent, std::uint64_t handle, std::uint64_t id,
                       bool is_window) {
  Communicator twin = parent;
  twin.handle = handle;
  twin.id = id;
  twin.is_world = 0;
  twin.is_window = is_window;
  return list(twin);
}

void add_duplicate(const Communicator& parent, MPI_Comm communicator, std::uint64_t id) {
  open_collective_log(add_twin(parent, to_word(communicator), id, false));
}

void remove_communicator(Communicator& communicator) {
  const RankLock lock(this_rank.mutex);
  if (auto* const log = std::exchange(collective_logs[communicator.index], nullptr)) {
    checks::close_log(log);
  }
  CommunicatorDetail& detail = communicator_details[communicator.index];
  delete detail.epochs;
  detail = {};
  close_communicator(communicator);
}

void forget_communicator(const MPI_Comm* communicator) {
  if (communicator == nullptr || !this_rank.is_counting || *communicator == MPI_COMM_WORLD ||
      *communicator == MPI_COMM_SELF) {
    return;
  }
  const RankLock lock(this_rank.mutex);
  if (Communicator* const known = find_communicator(to_word(*communicator))) {
    remove_communicator(*known);
  }
}

Communicator& adopt_communicator(MPI_Comm communicator) {
  const Communicator description = describe(communicator);
  if (description.members == 0) {
    return this_thread.scratch->unlisted_communicator = description;
  }
  const RankLock lock(this_rank.mutex);
  if (Communicator* const known = find_communicator(description.handle)) {
    return *known;
  }
  note_trouble(segment::Trouble::unknown_communicators);
  return list(description);
}

int look_up_world_rank(const Communicator& communicator, int peer) {
  const auto handle = handle_of<MPI_Comm>(communicator);
  const Group peers = communicator.is_window != 0
                          ? Group::of_window(handle_of<MPI_Win>(communicator))
                      : communicator.is_inter != 0 ? Group::remote(handle)
                                                   : Group::local(handle);
  const int rank = world_rank_in(peers.handle(), peer);
  if (communicator.index != 0) {
    auto& cache = communicator_details[communicator.index].world_ranks;
    publish(cache[peer % cache.size()], (peer + 1ULL) << 32U | static_cast<std::uint32_t>(rank));
  }
  return rank;
}

Channel& open_route(Communicator& communicator, Route route) {
  if (static_cast<int>(route.peer) >= communicator.peers) {
    return unnumbered_channel();
  }
  return open_channel(communicator, route, world_rank(communicator, static_cast<int>(route.peer)));
}

Channel& open_route(MPI_Comm communicator, Route route) {
  return open_route(communicator_of(communicator), route);
}

void find_neighbours(Communicator& communicator) {
  const auto handle = handle_of<MPI_Comm>(communicator);
  int topology = MPI_UNDEFINED;
  if (communicator.members > 0) {
    LAGGARD_REAL(PMPI_Topo_test)(handle, &topology);
  }
  std::vector<int> sources;
  if (topology == MPI_DIST_GRAPH) {
    sources = sources_in_distributed_graph(handle, communicator.out_degree);
  } else if (topology != MPI_UNDEFINED) {
    sources = topology == MPI_CART ? neighbours_in_grid(handle)
                                   : neighbours_in_graph(handle, communicator.rank);
    communicator.out_degree = static_cast<int>(sources.size());
  }
  std::erase_if(sources, [&](int source) { return source < 0 || source == communicator.rank; });
  communicator.neighbour_count = sources.size();
  for (std::size_t index = 0; index < std::min(sources.size(), segment::kMaxNeighbours); ++index) {
    communicator.neighbours[index] = world_rank(communicator, sources[index]);
  }
  communicator.knows_neighbours = 1;
}

}  // namespace laggard::mpi::inline LAGGARD_FLAVOUR

namespace laggard::checks::inline LAGGARD_FLAVOUR {

std::uint64_t id_of_communicator(MPI_Comm communicator) {
  const auto* const known =
      runtime::this_rank.is_counting ? runtime::find_communicator(to_word(communicator)) : nullptr;
  return known == nullptr ? 0 : known->id;
}

int world_rank_of(MPI_Comm communicator, int rank) {
  const auto* const known =
      runtime::this_rank.is_counting ? runtime::find_communicator(to_word(communicator)) : nullptr;
  return known == nullptr ? segment::kNobody : mpi::world_rank(*known, rank);
}

}  // namespace laggard::checks::inline LAGGARD_FLAVOUR
