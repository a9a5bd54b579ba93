foreach(flavour IN LISTS LAGGARD_MPI_FLAVOURS)
  laggard_library(laggard_transport_${flavour} mpi::${flavour})
endforeach()
