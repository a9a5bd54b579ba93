laggard_test(threads_test unit laggard_threads)
