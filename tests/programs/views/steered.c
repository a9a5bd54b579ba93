// steered FOLDER: balanced until FOLDER/tilt exists. From then on rank 0 alone also runs
// refine_mesh, which makes its steps five times as long. It ends once FOLDER/stop exists.
#include <mpi.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { kTilt, kStop, kOrders };
static const double kStepSeconds = 0.02;
static const double kLongestRunSeconds = 170;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static inline __attribute__((always_inline, artificial)) void spin(double seconds) {
  for (const double end = now() + seconds; now() < end;) {
    for (volatile int turn = 0; turn < 20000; ++turn) {
    }
  }
}

__attribute__((noinline)) void advance(void) {
  spin(kStepSeconds);
}

__attribute__((noinline)) void refine_mesh(void) {
  spin(4 * kStepSeconds);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  if (argc != 2 || chdir(argv[1]) != 0) {
    fprintf(stderr, "usage: steered FOLDER\n");
    MPI_Abort(MPI_COMM_WORLD, 2);
  }
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const double end = now() + kLongestRunSeconds;
  int orders[kOrders] = {0};
  while (!orders[kStop]) {
    advance();
    if (rank == 0 && orders[kTilt]) {
      refine_mesh();
    }
    orders[kTilt] = access("tilt", F_OK) == 0;
    orders[kStop] = access("stop", F_OK) == 0 || now() > end;
    MPI_Allreduce(MPI_IN_PLACE, orders, kOrders, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  }
  MPI_Finalize();
  return 0;
}
