#include "scenario.h"

double scale = 1;

double seconds_on(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double cpu_seconds(void) {
  return seconds_on(CLOCK_THREAD_CPUTIME_ID);
}
