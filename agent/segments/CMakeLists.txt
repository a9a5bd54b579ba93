laggard_library(laggard_segments laggard_model laggard_stack_reader laggard_board_reader
                Boost::boost)
