find_package(Python3 REQUIRED COMPONENTS Interpreter)

set(generated ${PROJECT_BINARY_DIR}/generated/sampler/mpi)
add_custom_command(
  OUTPUT ${generated}/wrappers.cpp ${generated}/exports.inc
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/generate.py
          ${CMAKE_CURRENT_SOURCE_DIR}/calls.table ${generated}
  DEPENDS generate.py calls.table
  VERBATIM)
add_custom_target(laggard_generated_wrappers DEPENDS ${generated}/wrappers.cpp)

# All that sees mpi.h is compiled once for each MPI library.
file(GLOB sources CONFIGURE_DEPENDS *.cpp ../checks/*.cpp)
foreach(flavour IN LISTS LAGGARD_MPI_FLAVOURS)
  set(target laggard_wrappers_${flavour})
  add_library(${target} STATIC ${generated}/wrappers.cpp ${sources})
  add_dependencies(${target} laggard_generated_wrappers)
  target_compile_definitions(${target} PRIVATE LAGGARD_FLAVOUR=${flavour})
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=cheap>)
  target_link_libraries(${target} PRIVATE mpi::${flavour}-headers laggard_sampler_runtime)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endforeach()
set_source_files_properties(${generated}/wrappers.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
