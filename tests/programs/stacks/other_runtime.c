/* A rank that never calls MPI, with stand-ins for functions that the runtime table lists. */

#include "scenario.h"

#ifdef LIKE_GASNET
const char ident[] = "$GASNetCoreLibraryVersion: 0 $";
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
  nanosleep(&(struct timespec){.tv_nsec = 500000000}, NULL);
}

DISTINCT static void solve(void) {
  BURN(0.2);
  _upcr_wait();
  upc_memget();
  cudaDeviceSynchronize();
}

int main(void) {
  solve();
  puts("finished");
  return 0;
}
