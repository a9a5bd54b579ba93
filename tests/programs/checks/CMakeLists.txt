laggard_mpi_program(hangs hangs.c)
laggard_mpi_program(mistakes mistakes.c)

add_custom_target(checks_programs)
add_dependencies(checks_programs laggard)
foreach(flavour IN LISTS LAGGARD_MPI_FLAVOURS)
  foreach(name hangs mistakes)
    target_compile_options(${name}-${flavour} PRIVATE -g -O0)
    add_dependencies(checks_programs ${name}-${flavour})
  endforeach()

  set(program ${LAGGARD_PROGRAM_DIR}/fortran_cycle-${flavour})
  file(MAKE_DIRECTORY ${LAGGARD_PROGRAM_DIR})
  add_custom_command(
    OUTPUT ${program}
    COMMAND mpif90.${flavour} -g -o ${program} ${CMAKE_CURRENT_SOURCE_DIR}/fortran_cycle.f90
    DEPENDS fortran_cycle.f90
    VERBATIM)
  add_custom_target(fortran_cycle-${flavour} ALL DEPENDS ${program})
  add_dependencies(checks_programs fortran_cycle-${flavour})
endforeach()
