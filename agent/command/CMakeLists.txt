add_executable(laggard main.cpp command_line.cpp doctor.cpp fallback.cpp validation.cpp)
find_package(CLI11 REQUIRED)
target_link_libraries(laggard PRIVATE laggard_launch CLI11::CLI11)
target_compile_definitions(laggard PRIVATE LAGGARD_VERSION="${PROJECT_VERSION}")
set_target_properties(laggard PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${LAGGARD_BIN_DIR})
# Optimising the option parser would triple its compile time, and gain nothing.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS "-O0;-U_FORTIFY_SOURCE")
add_dependencies(laggard laggard_intercept laggard_sampler)
