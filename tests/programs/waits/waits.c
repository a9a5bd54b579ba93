// waits WORK EXCHANGE SECONDS [sleep] [balanced] [step=SECONDS]: a program of known answer.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/programs/waits/scenario.h"

struct Run run = {.step_seconds = 0.01};

static const struct Part* find_part(const struct Part* parts, const char* name) {
  for (const struct Part* part = parts; part->name != NULL; ++part) {
    if (strcmp(part->name, name) == 0) {
      return part;
    }
  }
  fprintf(stderr, "waits: '%s' is none of:", name);
  for (const struct Part* part = parts; part->name != NULL; ++part) {
    fprintf(stderr, " %s", part->name);
  }
  fputc('\n', stderr);
  exit(2);
}

int main(int argc, char** argv) {
  if (argc < 4) {
    fputs("usage: waits WORK EXCHANGE SECONDS [sleep] [balanced] [step=SECONDS]\n", stderr);
    return 2;
  }
  const struct Part* work = find_part(kWorks, argv[1]);
  const struct Part* exchange = find_part(kExchanges, argv[2]);
  for (int index = 4; index < argc; ++index) {
    run.sleeps |= strcmp(argv[index], "sleep") == 0;
    run.is_balanced |= strcmp(argv[index], "balanced") == 0;
    sscanf(argv[index], "step=%lf", &run.step_seconds);
  }
  run.steps = (int)(atof(argv[3]) / run.step_seconds + 0.5);
  if (strcmp(work->name, "writing") == 0) {
    run.slow_pipe = open_slow_pipe(0.6 * run.step_seconds, kPipeBlockBytes);
  }

  int provided = 0;
  const bool has_threads = strcmp(exchange->name, "threads") == 0;
  MPI_Init_thread(&argc, &argv, has_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &run.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &run.size);
  for (run.step = 0; run.step < run.steps; ++run.step) {
    work->step();
    exchange->step();
  }
  MPI_Finalize();
  return 0;
}
