add_library(laggard_agent_main OBJECT main.cpp stop_watcher.cpp)
target_link_libraries(laggard_agent_main PUBLIC laggard_config laggard_node_agent laggard_system
                                                Threads::Threads)

function(laggard_agent name world)
  add_executable(${name} ${world})
  target_link_libraries(${name} PRIVATE laggard_agent_main ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${LAGGARD_LIBEXEC_DIR})
  add_dependencies(laggard ${name})
endfunction()

laggard_agent(laggard-agent lone_world.cpp)
foreach(flavour IN LISTS LAGGARD_MPI_FLAVOURS)
  laggard_agent(laggard-agent-${flavour} mpi_world.cpp laggard_transport_${flavour})
endforeach()
