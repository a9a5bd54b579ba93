#pragma once

// What the programs of known answer share. Their command line is SECONDS spin|sleep SCENARIO...
// In each step of a scenario rank 0 does extra work, and the others time their own waiting for it.
// A scenario is a region, and prints one line of JSON for each rank.

/// Keeps a function whole and under its own name, so that a profile can show it.
#define NAMED __attribute__((noipa))

struct Scenario {
  const char* name;
  void (*step)(void);
};

/// Returns the number of steps for each scenario.
int prepare_steps(double seconds, int sleeps);

void common_work(void);
void extra_work(void);

/// The same clock in all processes of a machine.
double now(void);

void start_waiting(void);
void stop_waiting(void);
void stop_waiting_at(double time);
void print_waiting(const char* scenario, int rank);

/// The list ends with a null name.
void run_scenarios(int argc, char** argv, const struct Scenario* scenarios, int rank);
