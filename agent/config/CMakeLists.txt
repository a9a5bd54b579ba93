laggard_library(laggard_config laggard_model laggard_export_common fmt::fmt)
laggard_add_protos(laggard_config)

find_package(tomlplusplus REQUIRED)
pkg_check_modules(papi_for_config REQUIRED IMPORTED_TARGET papi)
target_link_libraries(laggard_config PRIVATE tomlplusplus::tomlplusplus PkgConfig::papi_for_config)
