laggard_mpi_program(phases phases.c)
foreach(flavour IN LISTS LAGGARD_MPI_FLAVOURS)
  target_link_libraries(phases-${flavour} PRIVATE known_answer)
  # Here a linker would have dropped a weak symbol.
  set_target_properties(phases-${flavour} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_link_options(phases-${flavour} PRIVATE -no-pie)
  add_dependencies(one_sided_programs phases-${flavour})
endforeach()
