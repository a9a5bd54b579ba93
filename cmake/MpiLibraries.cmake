# Asks each MPI compiler wrapper for its library. For every FLAVOUR in LAGGARD_MPI_FLAVOURS, defines
# the targets mpi::FLAVOUR and mpi::FLAVOUR-headers. FindMPI knows only one library at a time.
set(LAGGARD_MPICC
    "mpicc;mpicc.openmpi;mpicc.mpich"
    CACHE STRING "MPI compiler wrappers; the first that is found of each library is used")

# Intel MPI, MVAPICH and Cray MPICH share MPICH's interface, and define its macro.
function(laggard_mpi_flavour mpicc result)
  execute_process(COMMAND ${mpicc} -E -dM -include mpi.h -x c /dev/null OUTPUT_VARIABLE macros
                  ERROR_QUIET)
  if(macros MATCHES "#define OPEN_MPI ")
    set(${result} openmpi PARENT_SCOPE)
  elseif(macros MATCHES "#define MPICH_NAME ")
    set(${result} mpich PARENT_SCOPE)
  else()
    set(${result} "" PARENT_SCOPE)
  endif()
endfunction()

function(laggard_import_mpi mpicc flavour)
  execute_process(COMMAND ${mpicc} -show OUTPUT_VARIABLE line COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(words UNIX_COMMAND "${line}")
  foreach(flag IN ITEMS I L l)
    set(values_${flag} ${words})
    list(FILTER values_${flag} INCLUDE REGEX "^-${flag}.")
    list(TRANSFORM values_${flag} REPLACE "^-${flag}(.*)" "\\1")
  endforeach()
  list(FILTER values_l INCLUDE REGEX "^mpi")
  find_library(library NAMES ${values_l} HINTS ${values_L} NO_CMAKE_PATH NO_CACHE REQUIRED)
  message(STATUS "Found ${flavour}: ${library}")

  add_library(mpi::${flavour}-headers INTERFACE IMPORTED)
  target_include_directories(mpi::${flavour}-headers INTERFACE ${values_I})
  target_compile_definitions(mpi::${flavour}-headers INTERFACE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  add_library(mpi::${flavour} INTERFACE IMPORTED)
  target_link_libraries(mpi::${flavour} INTERFACE mpi::${flavour}-headers ${library})
endfunction()

set(LAGGARD_MPI_FLAVOURS)
foreach(mpicc IN LISTS LAGGARD_MPICC)
  laggard_mpi_flavour(${mpicc} flavour)
  if(flavour AND NOT flavour IN_LIST LAGGARD_MPI_FLAVOURS)
    laggard_import_mpi(${mpicc} ${flavour})
    list(APPEND LAGGARD_MPI_FLAVOURS ${flavour})
  endif()
endforeach()
if(NOT LAGGARD_MPI_FLAVOURS)
  message(FATAL_ERROR "None of '${LAGGARD_MPICC}' is Open MPI's or MPICH's. "
                      "Load your MPI's module, or set LAGGARD_MPICC.")
endif()
