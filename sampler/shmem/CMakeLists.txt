find_package(Python3 REQUIRED COMPONENTS Interpreter)

# The exports are numbered on from MPI's.
set(generated ${PROJECT_BINARY_DIR}/generated/sampler/shmem)
set(mpi_exports ${PROJECT_BINARY_DIR}/generated/sampler/mpi/exports.inc)
add_custom_command(
  OUTPUT ${generated}/wrappers.cpp ${generated}/exports.inc
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/generate_shmem.py ${mpi_exports} ${generated}
  DEPENDS generate_shmem.py laggard_generated_wrappers ${mpi_exports}
  VERBATIM)
add_custom_target(laggard_generated_shmem_wrappers DEPENDS ${generated}/wrappers.cpp)

# Open MPI's OpenSHMEM starts MPI beneath it, so these build on Open MPI's wrappers.
if(openmpi IN_LIST LAGGARD_MPI_FLAVOURS)
  add_library(laggard_wrappers_shmem STATIC ${generated}/wrappers.cpp actions.cpp)
  add_dependencies(laggard_wrappers_shmem laggard_generated_shmem_wrappers)
  target_compile_definitions(laggard_wrappers_shmem PRIVATE LAGGARD_FLAVOUR=openmpi)
  target_link_libraries(laggard_wrappers_shmem PRIVATE mpi::openmpi-headers laggard_sampler_runtime)
endif()
