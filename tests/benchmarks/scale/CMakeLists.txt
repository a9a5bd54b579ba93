add_executable(scale_simulated simulated.cpp)
target_link_libraries(scale_simulated PRIVATE laggard_simulation fmt::fmt)

list(GET LAGGARD_MPI_FLAVOURS 0 flavour)
add_executable(scale_over_mpi over_mpi.cpp)
target_link_libraries(scale_over_mpi PRIVATE laggard_simulation laggard_transport_${flavour} fmt::fmt)

add_executable(scale_replayed replayed.cpp)
target_link_libraries(scale_replayed PRIVATE laggard_simulation laggard_node_agent)
target_compile_definitions(scale_replayed PRIVATE LAGGARD_SAMPLER="$<TARGET_FILE:laggard_sampler>")
add_dependencies(scale_replayed laggard_sampler)

set_target_properties(scale_simulated scale_over_mpi scale_replayed
                      PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${LAGGARD_PROGRAM_DIR})
