# Adds every folder below the given ones that has a CMakeLists.txt.
function(laggard_add_folders)
  foreach(top IN LISTS ARGN)
    file(GLOB_RECURSE lists CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${top}/CMakeLists.txt)
    list(FILTER lists EXCLUDE REGEX "/node_modules/")
    foreach(list IN LISTS lists)
      cmake_path(GET list PARENT_PATH folder)
      add_subdirectory(${folder})
    endforeach()
  endforeach()
endfunction()

# laggard_library(NAME DEPENDENCY...): a static library of the folder's sources, but for main.cpp.
function(laggard_library name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

# Compiles the folder's .proto files into TARGET; include them as "FOLDER/NAME.pb.h".
function(laggard_add_protos target)
  file(GLOB protos CONFIGURE_DEPENDS *.proto)
  foreach(proto IN LISTS protos)
    file(RELATIVE_PATH relative ${PROJECT_SOURCE_DIR} ${proto})
    string(REGEX REPLACE "\\.proto$" "" stem ${PROJECT_BINARY_DIR}/generated/${relative})
    add_custom_command(
      OUTPUT ${stem}.pb.cc ${stem}.pb.h
      COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR} --cpp_out ${PROJECT_BINARY_DIR}/generated
              ${proto}
      DEPENDS ${proto}
      VERBATIM)
    target_sources(${target} PRIVATE ${stem}.pb.cc ${stem}.pb.h)
    set_source_files_properties(${stem}.pb.cc PROPERTIES COMPILE_OPTIONS -w
                                                         SKIP_UNITY_BUILD_INCLUSION ON)
  endforeach()
  target_link_libraries(${target} PUBLIC protobuf::libprotobuf-lite)
endfunction()
