laggard_test(stacks_integration_test integration laggard_config laggard_store
             laggard_threads laggard_test_support)
target_sources(stacks_integration_test PRIVATE sampled_run.cpp)
target_compile_definitions(stacks_integration_test
                           PRIVATE HANDLER_ARCHIVE="$<TARGET_FILE:laggard_stack_handler>")
add_dependencies(stacks_integration_test laggard laggard_stack_handler hostile profiled openmp_gcc
                 without_mpi like_gasnet may_reach_mpi linked_statically)
list(GET LAGGARD_MPI_FLAVOURS -1 flavour)
add_dependencies(stacks_integration_test fortran_write-${flavour})
