add_library(laggard_intercept SHARED intercept.cpp)
set_target_properties(
  laggard_intercept PROPERTIES OUTPUT_NAME laggard-intercept CXX_VISIBILITY_PRESET hidden
                               LIBRARY_OUTPUT_DIRECTORY ${LAGGARD_LIB_DIR} LINKER_LANGUAGE C)
# It is loaded into every process of a script, so it must need nothing but the C library.
target_compile_options(laggard_intercept PRIVATE -fno-exceptions -fno-sanitize=all)
target_link_options(laggard_intercept PRIVATE -fno-sanitize=all -Wl,--as-needed)
