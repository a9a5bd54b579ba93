add_executable(timeline-benchmark main.cpp)
target_link_libraries(timeline-benchmark PRIVATE laggard_timeline)
set_target_properties(timeline-benchmark PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${LAGGARD_PROGRAM_DIR})
