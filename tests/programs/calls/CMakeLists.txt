laggard_mpi_program(calls calls.c tally.c messages.c collectives.c limits.c scribble.c)
# Thousands of call sites compile quickly, and stay apart.
set_source_files_properties(limits.c PROPERTIES COMPILE_OPTIONS -O0)

function(laggard_calls_module name source)
  add_library(${name} MODULE ${source})
  target_link_libraries(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "" SUFFIX .so LIBRARY_OUTPUT_DIRECTORY
                                                                ${LAGGARD_PROGRAM_DIR})
endfunction()

laggard_calls_module(other_mpi other_mpi.c)
add_executable(late_loader late_loader.c)
target_link_libraries(late_loader PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(late_loader PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${LAGGARD_PROGRAM_DIR})
add_custom_target(calls_programs ALL DEPENDS other_mpi late_loader)

foreach(flavour IN LISTS LAGGARD_MPI_FLAVOURS)
  laggard_calls_module(other_tool-${flavour} other_tool.c mpi::${flavour})
  laggard_calls_module(mpi_plugin-${flavour} mpi_plugin.c mpi::${flavour})

  set(program ${LAGGARD_PROGRAM_DIR}/bindings-${flavour})
  file(MAKE_DIRECTORY ${LAGGARD_PROGRAM_DIR} ${CMAKE_CURRENT_BINARY_DIR}/${flavour})
  # mpif.h has no interfaces, so the compiler objects to buffers of different types.
  add_custom_command(
    OUTPUT ${program}
    COMMAND mpif90.${flavour} -g -O1 -fno-inline -fallow-argument-mismatch -w -J${flavour} -o
            ${program} ${CMAKE_CURRENT_SOURCE_DIR}/bindings.F90
    DEPENDS bindings.F90 bindings_body.inc
    VERBATIM)
  add_custom_target(bindings_program-${flavour} DEPENDS ${program})
  add_dependencies(calls_programs calls-${flavour} other_tool-${flavour} mpi_plugin-${flavour}
                   bindings_program-${flavour})
endforeach()
