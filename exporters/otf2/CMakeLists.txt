# Optional, since conda-forge does not have it.
pkg_check_modules(OTF2 IMPORTED_TARGET GLOBAL otf2>=3)
if(OTF2_FOUND)
  add_library(laggard_otf2 STATIC otf2.cpp)
  target_link_libraries(laggard_otf2 PRIVATE laggard_trace PkgConfig::OTF2)
else()
  add_library(laggard_otf2 STATIC without_library.cpp)
endif()
target_link_libraries(laggard_otf2 PUBLIC laggard_model)
