# Installs what the build puts in bin, lib/laggard, libexec/laggard, share/laggard and include.
function(laggard_install_targets folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    foreach(kind IN ITEMS RUNTIME LIBRARY)
      get_target_property(output ${target} ${kind}_OUTPUT_DIRECTORY)
      if(output)
        file(RELATIVE_PATH destination ${PROJECT_BINARY_DIR} ${output})
        install(TARGETS ${target} ${kind} DESTINATION ${destination})
      endif()
    endforeach()
  endforeach()
  get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    laggard_install_targets(${child})
  endforeach()
endfunction()

laggard_install_targets(${PROJECT_SOURCE_DIR})
install(DIRECTORY ${LAGGARD_SHARE_DIR} DESTINATION share)
install(DIRECTORY ${PROJECT_BINARY_DIR}/include DESTINATION . OPTIONAL)
install(DIRECTORY configs DESTINATION share/laggard PATTERN runtimes.toml EXCLUDE)
install(DIRECTORY docs DESTINATION share/doc/laggard OPTIONAL)
install(FILES README.md LICENSE DESTINATION share/doc/laggard OPTIONAL)
install(FILES cmake/packaging/completion.bash DESTINATION share/bash-completion/completions
        RENAME laggard)
install(FILES cmake/packaging/modulefile.tcl DESTINATION share/laggard/modulefiles/laggard
        RENAME ${PROJECT_VERSION})

find_package(Python3 REQUIRED)
add_custom_command(
  OUTPUT laggard.1
  COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/scripts/reference $<TARGET_FILE:laggard> man
          laggard.1
  DEPENDS laggard scripts/reference
  VERBATIM)
add_custom_target(man_page ALL DEPENDS laggard.1)
install(FILES ${PROJECT_BINARY_DIR}/laggard.1 DESTINATION share/man/man1)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME laggard)
set(CPACK_PACKAGE_CONTACT "The Laggard project")
set(CPACK_PACKAGE_DESCRIPTION
    "Laggard profiles an unmodified MPI program while it runs, and says who waits
for whom and which function is to blame.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The sampler opens it at run time, which dpkg-shlibdeps cannot see.
set(CPACK_DEBIAN_PACKAGE_DEPENDS libunwind8)
set(CPACK_SOURCE_GENERATOR "")
include(CPack)
