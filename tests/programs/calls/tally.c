#include "tests/programs/calls/tally.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int own_rank;
int peer;

static struct {
  const char* call;
  long long count;
  long long bytes;
} rows[256];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

void tally(const char* call, long long bytes) {
  pthread_mutex_lock(&mutex);
  int row = 0;
  while (rows[row].call != NULL && strcmp(rows[row].call, call) != 0) {
    ++row;
  }
  rows[row].call = call;
  rows[row].count += 1;
  rows[row].bytes += bytes;
  pthread_mutex_unlock(&mutex);
}

void print_tally(void) {
  // One write to a pipe keeps the ranks' lines whole; standard output may be a terminal.
  static char text[16384];
  int length = sprintf(text, "run-id %s\n", getenv("LAGGARD_RUN_ID"));
  for (int row = 0; rows[row].call != NULL; ++row) {
    length += sprintf(text + length, "tally %s %lld %lld\n", rows[row].call, rows[row].count,
                      rows[row].bytes);
  }
  fwrite(text, 1, length, stderr);
}

void require_at(bool holds, const char* text, const char* file, int line) {
  if (!holds) {
    fprintf(stderr, "%s:%d: %s does not hold\n", file, line, text);
    abort();
  }
}
