laggard_mpi_program(waits waits.c works.c exchanges.c slow_pipe.c)
laggard_mpi_program(self_timed self_timed.c works.c)

foreach(flavour IN LISTS LAGGARD_MPI_FLAVOURS)
  set(program ${LAGGARD_PROGRAM_DIR}/fortran_write-${flavour})
  set(sources ${CMAKE_CURRENT_SOURCE_DIR}/fortran_write.f90 ${CMAKE_CURRENT_SOURCE_DIR}/slow_pipe.c)
  file(MAKE_DIRECTORY ${LAGGARD_PROGRAM_DIR} ${CMAKE_CURRENT_BINARY_DIR}/${flavour})
  add_custom_command(
    OUTPUT ${program}
    COMMAND mpif90.${flavour} -O1 -fno-inline -fno-optimize-sibling-calls -J${flavour} -o ${program}
            ${sources}
    DEPENDS ${sources}
    VERBATIM)
  add_custom_target(fortran_write-${flavour} ALL DEPENDS ${program})
endforeach()
