cmake_minimum_required(VERSION 3.25)
project(
  Laggard
  VERSION 0.1.0
  DESCRIPTION "Live wait-state and root-cause analysis for MPI jobs"
  LANGUAGES C CXX)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(BuildSettings)
include(Dependencies)
include(MpiLibraries)
include(Targets)

laggard_add_folders(sampler reducer exporters agent)
include(Install)

option(LAGGARD_BUILD_TESTS "Build the tests, benchmarks and examples" ON)
if(LAGGARD_BUILD_TESTS)
  enable_testing()
  include(Testing)
  laggard_add_folders(examples tests)
endif()
