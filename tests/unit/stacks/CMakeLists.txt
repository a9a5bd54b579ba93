laggard_test(stacks_test unit laggard_stack_reader laggard_test_support)
target_sources(stacks_test PRIVATE named_code.cpp)
set_source_files_properties(named_code.cpp PROPERTIES COMPILE_OPTIONS "-g;-O2")
