foreach(plugin IN ITEMS first second)
  add_library(stacks_${plugin}_plugin MODULE plugin.cpp)
  target_compile_definitions(stacks_${plugin}_plugin PRIVATE BUSY_FUNCTION=busy_in_${plugin})
endforeach()

# What these exercise does not depend on the MPI library, so they are built for the last one only.
list(GET LAGGARD_MPI_FLAVOURS -1 flavour)
function(stacks_program name)
  add_executable(${name} scenario.c clocks.c ${ARGN})
  target_compile_options(${name} PRIVATE -g -fomit-frame-pointer)
  target_compile_definitions(
    ${name} PRIVATE _GNU_SOURCE FIRST_PLUGIN="$<TARGET_FILE:stacks_first_plugin>"
                    SECOND_PLUGIN="$<TARGET_FILE:stacks_second_plugin>")
  # Binding a symbol on first use takes more stack than some of them have.
  target_link_options(${name} PRIVATE LINKER:-z,now)
  target_link_libraries(${name} PRIVATE mpi::${flavour} Threads::Threads m)
  add_dependencies(${name} stacks_first_plugin stacks_second_plugin)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${LAGGARD_PROGRAM_DIR})
endfunction()

stacks_program(hostile hostile.c hostile_libraries.c hostile_signals.c hostile_stacks.c)
stacks_program(profiled profiled.c)

foreach(name IN ITEMS without_mpi like_gasnet may_reach_mpi linked_statically)
  add_executable(${name} other_runtime.c clocks.c)
  string(TOUPPER ${name} variant)
  target_compile_definitions(${name} PRIVATE ${variant})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${LAGGARD_PROGRAM_DIR})
endforeach()
target_link_options(linked_statically PRIVATE -static)

find_package(OpenMP REQUIRED COMPONENTS C)
stacks_program(openmp_gcc openmp.c)
target_link_libraries(openmp_gcc PRIVATE OpenMP::OpenMP_C)

find_program(LAGGARD_CLANG clang)
if(LAGGARD_CLANG)
  set(sources scenario.c clocks.c openmp.c)
  list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  file(MAKE_DIRECTORY ${LAGGARD_PROGRAM_DIR})
  add_custom_command(
    OUTPUT ${LAGGARD_PROGRAM_DIR}/openmp_clang
    COMMAND ${CMAKE_COMMAND} -E env MPICH_CC=${LAGGARD_CLANG} OMPI_CC=${LAGGARD_CLANG}
            mpicc.${flavour} -O2 -g -fopenmp -D_GNU_SOURCE ${sources} -o
            ${LAGGARD_PROGRAM_DIR}/openmp_clang
    DEPENDS ${sources} scenario.h
    VERBATIM)
  add_custom_target(openmp_clang ALL DEPENDS ${LAGGARD_PROGRAM_DIR}/openmp_clang)
endif()
