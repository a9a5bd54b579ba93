laggard_mpi_program(steered steered.c)
