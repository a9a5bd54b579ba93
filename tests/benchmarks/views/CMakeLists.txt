add_executable(views_benchmark main.cpp)
target_link_libraries(views_benchmark PRIVATE laggard_views laggard_synthetic_timeline
                                              laggard_test_support)
