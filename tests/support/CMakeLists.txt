laggard_library(laggard_test_support nlohmann_json::nlohmann_json)
list(JOIN LAGGARD_MPI_FLAVOURS " " flavours)
set_source_files_properties(
  paths.cpp
  PROPERTIES
    COMPILE_DEFINITIONS
    "LAGGARD_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";LAGGARD_BINARY_DIR=\"${PROJECT_BINARY_DIR}\";LAGGARD_FLAVOURS=\"${flavours}\""
    SKIP_UNITY_BUILD_INCLUSION ON)
