#include "scenario.h"

#include <mpi.h>
#include <string.h>

int main(int argc, char** argv) {
  REQUIRE(argc >= 2);
  const struct scenario* scenario = scenarios;
  while (scenario->name != NULL && strcmp(scenario->name, argv[1]) != 0) {
    ++scenario;
  }
  REQUIRE(scenario->name != NULL);
  scale = argc > 2 ? atof(argv[2]) : 1;
  if (scenario->before_mpi != NULL) {
    scenario->before_mpi();
  }
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  scenario->run();
  MPI_Finalize();
  puts("finished");
  return 0;
}
