// Regions and pauses of known answer, and regions that are marked wrongly.

#include <laggard.h>
#include <mpi.h>
#include <stdio.h>

#include "tests/programs/one_sided/known.h"

static int rank;

static void meet(void) {
  start_waiting();
  MPI_Barrier(MPI_COMM_WORLD);
  stop_waiting();
}

static void even(void) {
  common_work();
  meet();
}

static void uneven(void) {
  laggard_step();
  common_work();
  if (rank == 0) {
    extra_work();
  }
  laggard_begin("halo");
  meet();
  laggard_end("halo");
}

static void paused(void) {
  MPI_Pcontrol(0);
  common_work();
  if (rank == 1) {
    extra_work();
  }
  int value = 0;
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Pcontrol(1);
}

static void recursive(void) {
  for (int level = 0; level < 3; ++level) {
    laggard_begin("cycle");
    laggard_begin("smooth");
  }
  for (int level = 0; level < 3; ++level) {
    laggard_end("smooth");
    laggard_end("cycle");
  }
}

static void crossed(void) {
  laggard_begin("first");
  laggard_begin("second");
  laggard_end("first");
  laggard_end("second");
}

// On one rank, "inner" then lies within "leaky".
static void unended(void) {
  laggard_begin("leaky");
  if (rank != 1) {
    laggard_end("leaky");
  }
  laggard_begin("inner");
  laggard_end("inner");
}

static void unbegun(void) {
  laggard_end("stray");
}

static void runaway(void) {
  for (int count = 0; count < 1000; ++count) {
    laggard_begin("ping");
    laggard_begin("pong");
  }
}

static void left_open(void) {
  laggard_end("left_open");
  laggard_begin("left_open");
  laggard_begin("left_open");
}

// Goes on until the figure is known, so it never ends without Laggard.
static void ask(void) {
  static double balance = -1;
  while (balance < 0) {
    uneven();
    balance = laggard_load_balance();
    MPI_Bcast(&balance, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    if (rank == 0 && balance >= 0) {
      printf("{\"load_balance\": %f}\n", balance);
    }
  }
}

int main(int argc, char** argv) {
  static const struct Scenario kScenarios[] = {{"even", even},
                                               {"uneven", uneven},
                                               {"paused", paused},
                                               {"recursive", recursive},
                                               {"crossed", crossed},
                                               {"unended", unended},
                                               {"unbegun", unbegun},
                                               {"runaway", runaway},
                                               {"left_open", left_open},
                                               {"ask", ask},
                                               {NULL, NULL}};
  laggard_begin("across the start");
  MPI_Init(&argc, &argv);
  laggard_end("across the start");
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  run_scenarios(argc, argv, kScenarios, rank);
  MPI_Finalize();
  return laggard_load_balance() == -1 ? 0 : 1;
}
