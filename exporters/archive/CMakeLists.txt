find_package(LibArchive REQUIRED)
laggard_library(laggard_archive)
target_link_libraries(laggard_archive PRIVATE LibArchive::LibArchive)
