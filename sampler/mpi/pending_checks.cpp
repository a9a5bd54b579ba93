#include "sampler/mpi/pending_checks.hpp"

namespace laggard::checks::inline LAGGARD_FLAVOUR {

void initialising() {}
void initialised(Board&) {}
void finalising() {}
void finalised() {}
bool watches_this_thread() {
  return false;
}
void before(const Call&) {}
void after(const Call&, int) {}
void releasing(Object, std::uint64_t) {}
CollectiveLog* open_log(std::uint64_t, std::uint32_t) {
  return nullptr;
}
void close_log(CollectiveLog*) {}
void cache_operation(CollectiveLog&, MPI_Op) {}
void wildcard_matched(std::uint64_t, int) {}
int set_errhandler(MPI_Comm communicator, MPI_Errhandler handler) {
  return LAGGARD_REAL(PMPI_Comm_set_errhandler)(communicator, handler);
}
int get_errhandler(MPI_Comm communicator, MPI_Errhandler* handler) {
  return LAGGARD_REAL(PMPI_Comm_get_errhandler)(communicator, handler);
}

}  // namespace laggard::checks::inline LAGGARD_FLAVOUR
