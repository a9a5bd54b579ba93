#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define REQUIRE(condition)                                                   \
  do {                                                                       \
    if (!(condition)) {                                                      \
      fprintf(stderr, "%s:%d: false: %s\n", __FILE__, __LINE__, #condition); \
      exit(1);                                                               \
    }                                                                        \
  } while (0)

/* Keeps its own frame and its own code. */
#ifdef __clang__
#define DISTINCT __attribute__((noinline, disable_tail_calls))
#else
#define DISTINCT __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

#define INLINED static inline __attribute__((always_inline))

struct scenario {
  const char* name;
  void (*before_mpi)(void);
  void (*run)(void);
};

/* Each program's table, which ends with an empty entry. Usage: PROGRAM SCENARIO [SCALE] */
extern const struct scenario scenarios[];

/* Multiplies the length of a run. */
extern double scale;

double seconds_on(clockid_t clock);
double cpu_seconds(void);

/* Counts CPU time, so that a loaded machine gives the same profile. */
#define FOR_CPU_SECONDS(seconds) \
  for (const double end = cpu_seconds() + scale * (seconds); cpu_seconds() < end;)

/* A macro, so that the time is the enclosing function's. */
#define BURN(seconds)                                   \
  FOR_CPU_SECONDS(seconds) {                            \
    for (volatile int step = 0; step < 20000; ++step) { \
    }                                                   \
  }
