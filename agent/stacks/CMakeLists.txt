find_package(tomlplusplus REQUIRED)
laggard_library(laggard_stack_reader laggard_model laggard_symbols laggard_unwinder)
target_link_libraries(laggard_stack_reader PRIVATE tomlplusplus::tomlplusplus)
configure_file(${PROJECT_SOURCE_DIR}/configs/runtimes.toml ${LAGGARD_SHARE_DIR}/runtimes.toml
               COPYONLY)
