# Everything that tests/accuracy/check runs, but for Laggard itself.
add_custom_target(accuracy_programs)
add_dependencies(accuracy_programs replay one_sided_programs)
foreach(flavour IN LISTS LAGGARD_MPI_FLAVOURS)
  add_dependencies(accuracy_programs tracer-${flavour} waits-${flavour} self_timed-${flavour}
                   fortran_write-${flavour} rebalance-${flavour})
endforeach()

# The tracer judges these whatever the load, but runs this short need a wide margin.
function(laggard_accuracy_test name)
  add_test(NAME Waits.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check --build ${PROJECT_BINARY_DIR}
                                      --seconds 0.7 --tolerance 0.15 ${ARGN})
  set_tests_properties(Waits.${name} PROPERTIES LABELS integration RUN_SERIAL ON TIMEOUT 180
                                                SKIP_RETURN_CODE 77)
endfunction()

laggard_accuracy_test(OfMessagesMatchATrace late_sender late_receiver wrong_order waitall wildcard
                      persistent polling interrupted_polling work_between_polls threads)
laggard_accuracy_test(OfCollectivesMatchATrace barrier broadcast reduce scan nonblocking_collective
                      neighbourhood finalize)
laggard_accuracy_test(FollowTagsAndCommunicators --flavour mpich step_tags mixed_wildcards dup_twice
                      idup split intercommunicator reused_handles)
laggard_accuracy_test(MatchATraceAcrossSkewedClocks --cluster --seconds 2 late_sender allreduce)
