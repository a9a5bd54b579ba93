laggard_mpi_program(call_cost call_cost.cpp)
laggard_mpi_program(rank_cost rank_cost.c)

set(fortran_binding_openmpi mpi_mpifh)
set(fortran_binding_mpich mpichfort mpifort)
foreach(flavour IN LISTS LAGGARD_MPI_FLAVOURS)
  get_target_property(libraries mpi::${flavour} INTERFACE_LINK_LIBRARIES)
  list(GET libraries -1 library)
  cmake_path(GET library PARENT_PATH folder)
  find_library(binding_${flavour} NAMES ${fortran_binding_${flavour}} HINTS ${folder} NO_CACHE
               REQUIRED)
  target_link_libraries(call_cost-${flavour} PRIVATE ${binding_${flavour}} ${CMAKE_DL_LIBS})
endforeach()

list(GET LAGGARD_MPI_FLAVOURS 0 flavour)
add_test(NAME CallCost.PrintsItsTable
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/compare --build ${PROJECT_BINARY_DIR} --mpi ${flavour}
                 --ranks 1 --runs 1 --batches 1)
set_tests_properties(CallCost.PrintsItsTable PROPERTIES LABELS integration TIMEOUT 180
                                                        PASS_REGULAR_EXPRESSION "Fortran: Allreduce")
