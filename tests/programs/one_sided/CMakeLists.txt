add_library(known_answer STATIC known.c)
target_link_libraries(known_answer PUBLIC laggard_header)
add_custom_target(one_sided_programs ALL)

laggard_mpi_program(rma rma.c)
foreach(flavour IN LISTS LAGGARD_MPI_FLAVOURS)
  target_link_libraries(rma-${flavour} PRIVATE known_answer)
  add_dependencies(one_sided_programs rma-${flavour})
endforeach()

find_library(OSHMEM_LIBRARY oshmem)
if(OSHMEM_LIBRARY AND openmpi IN_LIST LAGGARD_MPI_FLAVOURS)
  add_executable(shmem-openmpi shmem.c)
  target_link_libraries(shmem-openmpi PRIVATE known_answer ${OSHMEM_LIBRARY} mpi::openmpi)
  # Open MPI takes all memory below _end to be symmetric, and not every linker exports that.
  target_link_options(shmem-openmpi PRIVATE -fuse-ld=bfd)
  set_target_properties(shmem-openmpi PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${LAGGARD_PROGRAM_DIR})
  add_dependencies(one_sided_programs shmem-openmpi)
endif()

find_program(CAF_COMPILER caf)
if(CAF_COMPILER)
  set(program ${LAGGARD_PROGRAM_DIR}/coarrays-openmpi)
  set(sources ${PROJECT_SOURCE_DIR}/sampler/include/laggard.f90
              ${CMAKE_CURRENT_SOURCE_DIR}/coarrays.f90)
  file(MAKE_DIRECTORY ${LAGGARD_PROGRAM_DIR})
  add_custom_command(
    OUTPUT ${program}
    COMMAND ${CAF_COMPILER} -O1 -g -fno-inline -o ${program} ${sources} $<TARGET_FILE:known_answer>
    DEPENDS ${sources} known_answer
    VERBATIM)
  add_custom_target(coarrays-openmpi DEPENDS ${program})
  add_dependencies(one_sided_programs coarrays-openmpi)
endif()
