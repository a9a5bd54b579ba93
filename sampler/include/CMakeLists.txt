# What programs include. A Fortran module file suits only one compiler, so its source is installed.
foreach(file IN ITEMS laggard.h laggard.f90)
  configure_file(${file} ${PROJECT_BINARY_DIR}/include/${file} COPYONLY)
endforeach()
add_library(laggard_header INTERFACE)
target_include_directories(laggard_header INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(laggard_header INTERFACE ${CMAKE_DL_LIBS})
