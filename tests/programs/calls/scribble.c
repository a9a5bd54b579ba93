// A rank with a stray pointer, which writes over its segment while the agent reads it.

#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/programs/calls/tally.h"

enum { kPageWords = 1024, kMaxTargets = 1 << 20, kWordsPerRound = 40 };

static uint32_t* targets[kMaxTargets];

/// The words in and next to those that are in use, as the rest is never read.
static size_t find_targets(void) {
  FILE* const maps = fopen("/proc/self/maps", "r");
  char line[512];
  uint32_t* start = NULL;
  uint32_t* end = NULL;
  while (start == NULL && fgets(line, sizeof line, maps) != NULL) {
    if (strstr(line, "/dev/shm/laggard-") != NULL) {
      sscanf(line, "%p-%p", (void**)&start, (void**)&end);
    }
  }
  fclose(maps);
  size_t count = 0;
  for (uint32_t* page = start; page < end; page += kPageWords) {
    unsigned char is_resident = 0;
    mincore(page, 4 * kPageWords, &is_resident);
    for (int word = 0; (is_resident & 1) != 0 && word < kPageWords && count < kMaxTargets; ++word) {
      if ((page[word] | page[word ^ 1] | page[word ^ 2]) != 0) {
        targets[count++] = &page[word];
      }
    }
  }
  return count;
}

static uint32_t stray_value(uint32_t old) {
  const uint32_t values[] = {
      0, ~0U, old + 1, old ^ (1U << random() % 32), random() % 70000, (uint32_t)random() * 2};
  return values[random() % 6];
}

void scribble(unsigned seed, int rounds) {
  // The rank's own sampler would not survive this.
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  const size_t count = find_targets();
  REQUIRE(count > 0);
  srandom(seed + own_rank);
  for (int round = 0; round < rounds; ++round) {
    uint32_t* places[kWordsPerRound];
    uint32_t saved[kWordsPerRound];
    for (int index = 0; index < kWordsPerRound; ++index) {
      // The header and the threads' state lie at the two ends, and are few words of the whole.
      const size_t offset = random() % (1 + random() % count);
      places[index] = targets[random() % 2 == 0 ? offset : count - 1 - offset];
      saved[index] = *places[index];
      *places[index] = stray_value(saved[index]);
    }
    usleep(20000);
    for (int index = kWordsPerRound - 1; index >= 0 && round + 1 < rounds; --index) {
      *places[index] = saved[index];
    }
  }
  _exit(0);
}
