#pragma once

#include <mpi.h>
#include <stdbool.h>

/// Keeps a function whole and under its own name, so that a profile can show it.
#define NAMED __attribute__((noipa))

struct Run {
  int rank;
  int size;
  int step;
  int steps;
  double step_seconds;  ///< of the slowest rank
  bool sleeps;          ///< instead of computing, for runs with more ranks than cores
  bool is_balanced;     ///< the extra work is shared out evenly
  int slow_pipe;
};

extern struct Run run;

/// Each step is the work, and then the exchange.
struct Part {
  const char* name;
  void (*step)(void);
};

/// Both lists end with a null name.
extern const struct Part kWorks[];
extern const struct Part kExchanges[];

/// Takes this share of a step.
void common_work(double share);

/// A pipe whose reader pauses before it takes each block. Call it before MPI_Init, as it forks.
int open_slow_pipe(double pause_seconds, int block_bytes);
enum { kPipeBlockBytes = 1 << 18 };
