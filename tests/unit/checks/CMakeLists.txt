laggard_test(checks_test unit laggard_checks)
