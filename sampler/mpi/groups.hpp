#pragma once

#include <span>
#include <vector>

#include "sampler/mpi/library.hpp"

namespace laggard::mpi::inline LAGGARD_FLAVOUR {

/// Owns one of MPI's groups.
class Group {
 public:
  static Group local(MPI_Comm communicator);
  static Group remote(MPI_Comm communicator);
  static Group of_window(MPI_Win window);
  static Group world();

  ~Group();
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;

  [[nodiscard]] MPI_Group handle() const { return handle_; }

 private:
  explicit Group(MPI_Group handle) : handle_(handle) {}
  MPI_Group handle_;
};

// Processes that are not in the world come out as kNobody.
int world_rank_in(MPI_Group group, int rank);
std::vector<int> world_ranks_in(MPI_Group group);

/// The world is MPI_COMM_WORLD's group once that exists, and until then that of any open session.
void note_world_communicator();
void note_session(MPI_Session session);
/// Returns whether MPI is still in use.
bool forget_session(MPI_Session session);

}  // namespace laggard::mpi::inline LAGGARD_FLAVOUR
