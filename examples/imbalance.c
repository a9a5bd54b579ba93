// A ring of ranks that move particles and swap borders. Rank 0 owns three times as many particles
// as each other rank, so the others spend much of their time waiting for it.
//
//     laggard run mpirun -n 2 imbalance [SECONDS]

#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { kParticlesPerRank = 200000, kCells = 100000, kBorderCells = 256 };

// The imbalanced step: its time grows with the rank's particles.
__attribute__((noinline)) void move_particles(double* positions, int count) {
  for (int i = 0; i < count; ++i) {
    const double x = positions[i];
    positions[i] = x + 0.01 / sqrt(1 + x * x) - 0.02 * x / (2 + x * x);
  }
}

// The balanced step: every rank has the same number of cells.
__attribute__((noinline)) void smooth_field(double* field) {
  for (int i = 1; i < kCells - 1; ++i) {
    field[i] = (field[i - 1] + field[i] + field[i + 1]) / 3;
  }
}

__attribute__((noinline)) void exchange_borders(double* field, int rank, int size) {
  MPI_Status status;
  MPI_Sendrecv(field + kCells - kBorderCells, kBorderCells, MPI_DOUBLE, (rank + 1) % size, 0, field,
               kBorderCells, MPI_DOUBLE, (rank + size - 1) % size, 0, MPI_COMM_WORLD, &status);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const double seconds = argc > 1 ? atof(argv[1]) : 5;

  static double positions[3 * kParticlesPerRank];
  static double field[kCells];
  const int particles = rank == 0 ? 3 * kParticlesPerRank : kParticlesPerRank;
  for (int i = 0; i < kCells; ++i) {
    field[i] = 1 + i % 7;
  }

  const double start = MPI_Wtime();
  int steps = 0;
  for (int is_done = 0; !is_done; ++steps) {
    move_particles(positions, particles);
    smooth_field(field);
    exchange_borders(field, rank, size);
    is_done = MPI_Wtime() - start >= seconds;
    MPI_Allreduce(MPI_IN_PLACE, &is_done, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
  }
  if (rank == 0) {
    printf("%d steps on %d ranks; the first particle is at %.3f\n", steps, size, positions[0]);
  }
  MPI_Finalize();
  return 0;
}
