// self_timed SECONDS [sleep]: each rank prints, as a line of JSON, its own time outside MPI and the
// calls that it made. Higher ranks have less work.

#include <stdio.h>
#include <stdlib.h>

#include "tests/programs/waits/scenario.h"

struct Run run = {.step_seconds = 0.01};

enum { kValues = 100 };

int main(int argc, char** argv) {
  run.steps = (int)((argc > 1 ? atof(argv[1]) : 1) / run.step_seconds);
  run.sleeps = argc > 2;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &run.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &run.size);

  static double out[kValues];
  static double in[kValues];
  double useful_seconds = 0;
  for (int step = 0; step < run.steps; ++step) {
    const double start = MPI_Wtime();
    common_work(1 - 0.7 * run.rank / run.size);
    useful_seconds += MPI_Wtime() - start;

    MPI_Request request;
    MPI_Irecv(in, kValues, MPI_DOUBLE, (run.rank + 1) % run.size, 0, MPI_COMM_WORLD, &request);
    MPI_Send(out, kValues, MPI_DOUBLE, (run.rank + run.size - 1) % run.size, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Allreduce(out, in, 3, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
  MPI_Finalize();
  printf(
      "{\"rank\": %d, \"useful_seconds\": %f, \"counts\": {\"MPI_Irecv\": %d, \"MPI_Send\": %d, "
      "\"MPI_Wait\": %d, \"MPI_Allreduce\": %d}, \"bytes\": {\"MPI_Send\": %zu, "
      "\"MPI_Allreduce\": %zu}}\n",
      run.rank, useful_seconds, run.steps, run.steps, run.steps, run.steps, run.steps * sizeof(out),
      run.steps * 3 * sizeof(double));
  return 0;
}
