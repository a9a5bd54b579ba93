#include "sampler/mpi/groups.hpp"

#include <algorithm>
#include <numeric>

#include "sampler/runtime/rank.hpp"

namespace laggard::mpi::inline LAGGARD_FLAVOUR {
namespace {

bool has_world_communicator = false;

std::vector<MPI_Session>& open_sessions() {
  static auto& sessions = *new std::vector<MPI_Session>;
  return sessions;
}

std::vector<int> translate(MPI_Group group, const std::vector<int>& ranks) {
  std::vector<int> world_ranks(ranks.size(), MPI_UNDEFINED);
  const Group world = Group::world();
  if (!ranks.empty() && group != MPI_GROUP_NULL && world.handle() != MPI_GROUP_NULL) {
    LAGGARD_REAL(PMPI_Group_translate_ranks)
    (group, static_cast<int>(ranks.size()), ranks.data(), world.handle(), world_ranks.data());
  }
  std::ranges::replace(world_ranks, MPI_UNDEFINED, segment::kNobody);
  return world_ranks;
}

}  // namespace

Group Group::local(MPI_Comm communicator) {
  MPI_Group group = MPI_GROUP_NULL;
  LAGGARD_REAL(PMPI_Comm_group)(communicator, &group);
  return Group(group);
}

Group Group::remote(MPI_Comm communicator) {
  MPI_Group group = MPI_GROUP_NULL;
  LAGGARD_REAL(PMPI_Comm_remote_group)(communicator, &group);
  return Group(group);
}

Group Group::of_window(MPI_Win window) {
  MPI_Group group = MPI_GROUP_NULL;
  LAGGARD_REAL(PMPI_Win_get_group)(window, &group);
  return Group(group);
}

Group Group::world() {
  if (has_world_communicator) {
    return local(MPI_COMM_WORLD);
  }
  MPI_Group group = MPI_GROUP_NULL;
  const runtime::RankLock lock(runtime::this_rank.mutex);
  if (!open_sessions().empty()) {
    LAGGARD_REAL(PMPI_Group_from_session_pset)(open_sessions().back(), "mpi://WORLD", &group);
  }
  return Group(group);
}

Group::~Group() {
  if (handle_ != MPI_GROUP_NULL) {
    LAGGARD_REAL(PMPI_Group_free)(&handle_);
  }
}

int world_rank_in(MPI_Group group, int rank) {
  return translate(group, {rank})[0];
}

std::vector<int> world_ranks_in(MPI_Group group) {
  int size = 0;
  if (group != MPI_Group{} && group != MPI_GROUP_NULL) {
    LAGGARD_REAL(PMPI_Group_size)(group, &size);
  }
  std::vector<int> ranks(size);
  std::iota(ranks.begin(), ranks.end(), 0);
  return translate(group, ranks);
}

void note_world_communicator() {
  has_world_communicator = true;
}

void note_session(MPI_Session session) {
  const runtime::RankLock lock(runtime::this_rank.mutex);
  open_sessions().push_back(session);
}

bool forget_session(MPI_Session session) {
  const runtime::RankLock lock(runtime::this_rank.mutex);
  std::erase(open_sessions(), session);
  return has_world_communicator || !open_sessions().empty();
}

}  // namespace laggard::mpi::inline LAGGARD_FLAVOUR
