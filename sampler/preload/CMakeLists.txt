# The library exports what it interposes and the calls behind laggard.h, and nothing else.
set(interposed_list ${PROJECT_SOURCE_DIR}/sampler/stacks/exports.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${interposed_list})
file(STRINGS ${interposed_list} interposed)
set(version_script ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
file(CONFIGURE OUTPUT ${version_script}
     CONTENT "{ global: MPI_*; PMPI_*; shmem_*; shmalloc; shfree; start_pes; laggard_sampler_*;
                @interposed@; local: *; };\n")

add_library(laggard_sampler MODULE exports.cpp flavour.cpp without_mpi.cpp)
add_dependencies(laggard_sampler laggard_generated_wrappers laggard_generated_shmem_wrappers)
list(TRANSFORM LAGGARD_MPI_FLAVOURS PREPEND laggard_wrappers_ OUTPUT_VARIABLE wrappers)
if(openmpi IN_LIST LAGGARD_MPI_FLAVOURS)
  list(APPEND wrappers laggard_wrappers_shmem)
endif()
target_link_libraries(
  laggard_sampler
  PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,${wrappers},laggard_sampler_runtime,laggard_stack_sampler>")
set_target_properties(
  laggard_sampler
  PROPERTIES OUTPUT_NAME laggard
             LIBRARY_OUTPUT_DIRECTORY ${LAGGARD_LIB_DIR}
             LINK_LIBRARY_OVERRIDE "WHOLE_ARCHIVE,laggard_sampler_runtime,laggard_stack_sampler"
             LINK_DEPENDS ${version_script})
target_link_options(laggard_sampler PRIVATE -static-libstdc++ LINKER:--version-script=${version_script}
                    LINKER:-z,defs LINKER:-z,now LINKER:--gc-sections LINKER:--as-needed)
