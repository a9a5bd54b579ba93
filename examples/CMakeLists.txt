laggard_mpi_program(imbalance imbalance.c)
foreach(flavour IN LISTS LAGGARD_MPI_FLAVOURS)
  target_compile_options(imbalance-${flavour} PRIVATE -g)
endforeach()
