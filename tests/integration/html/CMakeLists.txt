add_test(NAME ReportPage.InChromium COMMAND node --test-reporter=spec
                                            ${CMAKE_CURRENT_SOURCE_DIR}/page.test.js)
set_tests_properties(
  ReportPage.InChromium PROPERTIES LABELS integration TIMEOUT 300 ENVIRONMENT
                                   LAGGARD_BUILD_DIR=${PROJECT_BINARY_DIR})
