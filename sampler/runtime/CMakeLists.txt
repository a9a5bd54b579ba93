laggard_library(laggard_sampler_runtime laggard_stack_sampler Boost::boost Threads::Threads
                ${CMAKE_DL_LIBS})
target_compile_options(laggard_sampler_runtime PUBLIC -fvisibility=hidden -fno-exceptions -fno-plt)
# Boost.Interprocess reports failures by throwing.
set_source_files_properties(segment_file.cpp PROPERTIES COMPILE_OPTIONS -fexceptions)
