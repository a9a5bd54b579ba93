# Everything that tests/accuracy/check runs, but for Laggard itself.
add_custom_target(accuracy_programs)
add_dependencies(accuracy_programs replay one_sided_programs)
foreach(flavour IN LISTS LAGGARD_MPI_FLAVOURS)
  add_dependencies(accuracy_programs tracer-${flavour} waits-${flavour} self_timed-${flavour}
                   fortran_write-${flavour} rebalance-${flavour})
endforeach()
