// A row of reacting cells, cut into one block for each rank. The hot cells at one end take many
// more substeps than the rest. When Laggard says that the load balance is poor, the program moves
// the cuts. Without Laggard it never learns of that, and computes the same result more slowly.
//
//     mpirun -n 2 rebalance [STEPS]
//     laggard run mpirun -n 2 rebalance [STEPS]

#include <laggard.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { kCells = 20000, kStepsBetweenChecks = 20 };

static const double kPoorBalance = 0.9;
// The figure describes the last few seconds, so it takes that long to show a new decomposition.
static const double kSecondsToSettle = 5;

static double fuel[kCells];
static int* first_cells;
static int* cell_counts;

static int substeps_for(int cell) {
  return cell < kCells / 4 ? 100 : 4;
}

__attribute__((noinline)) void react(int first, int count) {
  for (int cell = first; cell < first + count; ++cell) {
    const int substeps = substeps_for(cell);
    for (int substep = 0; substep < substeps; ++substep) {
      fuel[cell] += (0.5 - sqrt(fuel[cell])) * 1e-4 / substeps;
    }
  }
}

static void share_cells(void) {
  MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DOUBLE, fuel, cell_counts, first_cells, MPI_DOUBLE,
                 MPI_COMM_WORLD);
}

// Gives each rank an equal part of the cells' weight.
static void cut_blocks(int size, int (*weight_of)(int cell)) {
  long total = 0;
  for (int cell = 0; cell < kCells; ++cell) {
    total += weight_of(cell);
  }
  long weight = 0;
  for (int rank = 0, cell = 0; rank < size; ++rank) {
    first_cells[rank] = cell;
    while (cell < kCells && weight * size < total * (rank + 1)) {
      weight += weight_of(cell++);
    }
    cell_counts[rank] = cell - first_cells[rank];
  }
}

static int one_each(int cell) {
  (void)cell;
  return 1;
}

// Ranks may see different figures at the same step, so rank 0 decides for all.
static int should_rebalance(int rank, int step) {
  static double not_before;
  int should = 0;
  if (rank == 0) {
    const double balance = laggard_load_balance();
    should = balance > 0 && balance < kPoorBalance && MPI_Wtime() >= not_before;
    if (should) {
      printf("step %d: the load balance is %.2f, so the cuts move\n", step, balance);
      not_before = MPI_Wtime() + kSecondsToSettle;
    }
  }
  MPI_Bcast(&should, 1, MPI_INT, 0, MPI_COMM_WORLD);
  return should;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const long steps = argc > 1 ? strtol(argv[1], NULL, 10) : 2000;

  first_cells = calloc(size, sizeof(int));
  cell_counts = calloc(size, sizeof(int));
  cut_blocks(size, one_each);
  for (int cell = 0; cell < kCells; ++cell) {
    fuel[cell] = 1 + cell % 7;
  }

  const double start = MPI_Wtime();
  laggard_begin("solve");
  for (int step = 1; step <= steps; ++step) {
    laggard_step();
    react(first_cells[rank], cell_counts[rank]);
    MPI_Barrier(MPI_COMM_WORLD);
    if (step % kStepsBetweenChecks == 0 && should_rebalance(rank, step)) {
      laggard_begin("rebalance");
      share_cells();
      cut_blocks(size, substeps_for);
      laggard_end("rebalance");
    }
  }
  laggard_end("solve");

  share_cells();
  if (rank == 0) {
    double left = 0;
    for (int cell = 0; cell < kCells; ++cell) {
      left += fuel[cell];
    }
    printf("%ld steps took %.2f s; the fuel left is %.6f\n", steps, MPI_Wtime() - start, left);
  }
  free(first_cells);
  free(cell_counts);
  MPI_Finalize();
  return 0;
}
