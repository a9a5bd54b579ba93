# An exact tracer that shares no code with the product, and judges it.
foreach(flavour IN LISTS LAGGARD_MPI_FLAVOURS)
  add_library(tracer-${flavour} MODULE recorder.c point_to_point.c collectives.c)
  target_link_libraries(tracer-${flavour} PRIVATE mpi::${flavour} Threads::Threads)
  set_target_properties(tracer-${flavour} PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                                                     ${LAGGARD_PROGRAM_DIR})
endforeach()

add_executable(replay replay.cpp)
set_target_properties(replay PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${LAGGARD_PROGRAM_DIR})
