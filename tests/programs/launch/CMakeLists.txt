laggard_mpi_program(scripted scripted.c)
laggard_mpi_program(churn churn.c)

add_executable(signal_counter signal_counter.c)
add_executable(signal_counter-static signal_counter.c)
target_link_options(signal_counter-static PRIVATE -static)
set_target_properties(signal_counter signal_counter-static PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                                      ${LAGGARD_PROGRAM_DIR})

add_custom_target(launch_programs)
add_dependencies(launch_programs laggard signal_counter signal_counter-static)
foreach(flavour IN LISTS LAGGARD_MPI_FLAVOURS)
  add_dependencies(launch_programs scripted-${flavour})
endforeach()
