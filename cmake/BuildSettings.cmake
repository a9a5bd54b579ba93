if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_C_FLAGS_RELEASE "-O2")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Agents must find a site's MPI, and libraries from conda, without any module being loaded.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree is laid out like an installation, so the command finds its parts in one way.
set(LAGGARD_BIN_DIR ${PROJECT_BINARY_DIR}/bin)
set(LAGGARD_LIB_DIR ${PROJECT_BINARY_DIR}/lib/laggard)
set(LAGGARD_LIBEXEC_DIR ${PROJECT_BINARY_DIR}/libexec/laggard)
set(LAGGARD_SHARE_DIR ${PROJECT_BINARY_DIR}/share/laggard)

add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow>")
if(CMAKE_UNITY_BUILD)
  # GCC takes a source that is included for a header, where file-local member types are a mistake.
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
endif()
include_directories(${PROJECT_SOURCE_DIR})
include_directories(SYSTEM ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated)
