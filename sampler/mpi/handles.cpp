#include "sampler/mpi/handles.hpp"

namespace laggard::mpi::inline LAGGARD_FLAVOUR {

std::uint64_t look_up_type_size(MPI_Datatype type) {
  MPI_Count size = 0;
  if (type == MPI_Datatype{} || type == MPI_DATATYPE_NULL ||
      LAGGARD_REAL(PMPI_Type_size_x)(type, &size) != MPI_SUCCESS || size < 0) {
    return 0;
  }
  if (size >> kTypeSizeBits == 0) {
    publish(cached_type(type), to_word(type) << kTypeSizeBits | size);
  }
  return size;
}

}  // namespace laggard::mpi::inline LAGGARD_FLAVOUR
