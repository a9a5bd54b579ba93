pkg_check_modules(OTF2 REQUIRED IMPORTED_TARGET GLOBAL otf2)
laggard_library(laggard_otf2 laggard_trace)
target_link_libraries(laggard_otf2 PRIVATE PkgConfig::OTF2)
