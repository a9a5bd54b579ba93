#pragma once

// The program's own account of its MPI calls, which Laggard's must equal.

#include <mpi.h>
#include <stdbool.h>

extern int own_rank;
extern int peer;  // the other of two ranks

void tally(const char* call, long long bytes);
/// Prints "tally CALL COUNT BYTES" for each call, to standard error.
void print_tally(void);
void require_at(bool holds, const char* text, const char* file, int line);

#define REQUIRE(condition) require_at(condition, #condition, __FILE__, __LINE__)

/// Makes a call that must succeed, and that Laggard should charge with `bytes`.
#define CALL(bytes, function, ...) \
  (REQUIRE(function(__VA_ARGS__) == MPI_SUCCESS), tally(#function, bytes))

#define WORLD MPI_COMM_WORLD

void exchange_messages(void);
void run_collectives(void);
void share_between_threads(void);
void pass_limits(void);
void scribble(unsigned seed, int rounds);
