/* A rank that never calls MPI, with stand-ins for functions that the runtime table lists. */

#include <unistd.h>

#include "scenario.h"

#ifdef LIKE_GASNET
const char ident[] = "$GASNetCoreLibraryVersion: 0 $";
#endif
#ifndef WITHOUT_MPI
int (*const run_command)(const char*) = system;
#endif

DISTINCT static void poll_network(void) {
  BURN(0.3);
}

DISTINCT void _upcr_wait(void) {
  poll_network();
}

DISTINCT void upc_memget(void) {
  BURN(0.2);
}

DISTINCT void cudaDeviceSynchronize(void) {
  nanosleep(&(struct timespec){.tv_nsec = (long)(4e8 * scale)}, NULL);
}

DISTINCT static void solve(void) {
  BURN(0.2);
  _upcr_wait();
  upc_memget();
  cudaDeviceSynchronize();
}

int main(int argc, char** argv) {
  scale = argc > 1 ? atof(argv[1]) : 1;
  solve();
  puts("finished");
#ifdef LIKE_GASNET
  fflush(stdout);
  _exit(0);
#endif
  return 0;
}
