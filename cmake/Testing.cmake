find_package(GTest REQUIRED)
include(GoogleTest)

set(LAGGARD_PROGRAM_DIR ${PROJECT_BINARY_DIR}/programs)

add_custom_target(unit_tests)

# laggard_test(NAME LABEL [CONCURRENT] DEPENDENCY...): one GoogleTest program of the folder's
# *_test.cpp files. LABEL is unit, integration or cluster. Each test has the machine to itself,
# except unit tests and those marked CONCURRENT, which mostly sleep and measure no time.
function(laggard_test name label)
  cmake_parse_arguments(PARSE_ARGV 2 is CONCURRENT "" "")
  set(serial ON)
  if(is_CONCURRENT OR label STREQUAL unit)
    set(serial OFF)
  endif()
  file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE GTest::gmock GTest::gtest_main ${is_UNPARSED_ARGUMENTS})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES LABELS ${label} TIMEOUT 180 RUN_SERIAL ${serial})
  if(label STREQUAL unit)
    add_dependencies(unit_tests ${name})
  endif()
endfunction()

# laggard_mpi_program(NAME SOURCE...): builds programs/NAME-FLAVOUR for each MPI library.
function(laggard_mpi_program name)
  foreach(flavour IN LISTS LAGGARD_MPI_FLAVOURS)
    add_executable(${name}-${flavour} ${ARGN})
    target_link_libraries(${name}-${flavour} PRIVATE mpi::${flavour} Threads::Threads m)
    set_target_properties(${name}-${flavour} PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                        ${LAGGARD_PROGRAM_DIR})
  endforeach()
endfunction()
