# libunwind and PAPI are loaded at run time, so only their headers are needed.
find_path(LIBUNWIND_INCLUDE_DIR libunwind-x86_64.h REQUIRED)
find_path(PAPI_INCLUDE_DIR papi.h REQUIRED)

function(laggard_stack_objects name)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} SYSTEM PRIVATE ${LIBUNWIND_INCLUDE_DIR} ${PAPI_INCLUDE_DIR})
  # Unoptimised, the standard headers would call into the C++ runtime, which is not linked.
  target_compile_options(${name} PRIVATE -O2 -fno-exceptions -fno-rtti -fno-threadsafe-statics
                                         -fno-plt -fvisibility=hidden -U_FORTIFY_SOURCE)
endfunction()

laggard_stack_objects(laggard_frame_rules unwind/frame_rule.cpp unwind/rule_finder.cpp)
laggard_stack_objects(laggard_unwinder_loader unwind/load_unwinder.cpp)
file(GLOB handler_sources CONFIGURE_DEPENDS handler/*.cpp)
laggard_stack_objects(laggard_handler_objects ${handler_sources})
file(GLOB control_sources CONFIGURE_DEPENDS *.cpp)
laggard_stack_objects(laggard_sampling_control ${control_sources})

# The agent unwinds blocked threads by the same rules.
add_library(laggard_unwinder STATIC)
target_link_libraries(laggard_unwinder PRIVATE laggard_frame_rules laggard_unwinder_loader)

# All code that runs in the signal handler, on its own so that a test can list its imports.
add_library(laggard_stack_handler STATIC)
target_link_libraries(laggard_stack_handler PRIVATE laggard_frame_rules laggard_handler_objects)

add_library(laggard_stack_sampler STATIC)
target_link_libraries(
  laggard_stack_sampler PRIVATE laggard_frame_rules laggard_unwinder_loader
                                laggard_handler_objects laggard_sampling_control)
