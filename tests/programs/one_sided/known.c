#include "tests/programs/one_sided/known.h"

#include <laggard.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const double kCommonSeconds = 0.008;
static const double kExtraSeconds = 0.012;

static int work_is_sleep;
static double waiting_since;
static double waited_seconds;

// Inlined, so that its time belongs to the function that works.
__attribute__((always_inline)) static inline double read_clock(void) {
  struct timespec time;
  clock_gettime(CLOCK_REALTIME, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

double now(void) {
  return read_clock();
}

__attribute__((always_inline)) static inline void spend(double seconds) {
  const double end = read_clock() + seconds;
  if (work_is_sleep) {
    nanosleep(&(struct timespec){.tv_nsec = (long)(seconds * 1e9)}, NULL);
  }
  while (read_clock() < end) {
    for (volatile int count = 0; count < 2000; ++count) {
    }
  }
}

int prepare_steps(double seconds, int sleeps) {
  work_is_sleep = sleeps;
  return (int)(seconds / (kCommonSeconds + kExtraSeconds));
}

NAMED void common_work(void) {
  spend(kCommonSeconds);
}

NAMED void extra_work(void) {
  spend(kExtraSeconds);
}

void start_waiting(void) {
  waiting_since = now();
}

void stop_waiting_at(double time) {
  waited_seconds += time > waiting_since ? time - waiting_since : 0;
}

void stop_waiting(void) {
  stop_waiting_at(now());
}

void print_waiting(const char* scenario, int rank) {
  printf("{\"scenario\": \"%s\", \"rank\": %d, \"waited_seconds\": %f}\n", scenario, rank,
         waited_seconds);
  fflush(stdout);
  waited_seconds = 0;
}

void run_scenarios(int argc, char** argv, const struct Scenario* scenarios, int rank) {
  if (argc < 4) {
    fprintf(stderr, "usage: %s SECONDS spin|sleep SCENARIO...\n", argv[0]);
    exit(2);
  }
  const int steps = prepare_steps(strtod(argv[1], NULL), strcmp(argv[2], "sleep") == 0);
  for (int word = 3; word < argc; ++word) {
    const struct Scenario* scenario = scenarios;
    while (scenario->name != NULL && strcmp(scenario->name, argv[word]) != 0) {
      ++scenario;
    }
    if (scenario->name == NULL) {
      fprintf(stderr, "there is no scenario '%s'\n", argv[word]);
      exit(2);
    }
    laggard_begin(scenario->name);
    for (int step = 0; step < steps; ++step) {
      scenario->step();
    }
    laggard_end(scenario->name);
    print_waiting(scenario->name, rank);
  }
}
