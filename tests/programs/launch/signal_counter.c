// With an argument, counts SIGRTMIN, which is queued and never merged, until SIGRTMIN + 1 comes.
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(int count, char** words) {
  (void)words;
  if (count == 1) {
    return 0;
  }
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGRTMIN);
  sigaddset(&signals, SIGRTMIN + 1);
  sigprocmask(SIG_BLOCK, &signals, NULL);
  printf("ready %d\n", (int)getpid());
  fflush(stdout);
  int received = 0;
  while (sigwaitinfo(&signals, NULL) == SIGRTMIN) {
    ++received;
  }
  printf("received %d\n", received);
  return 0;
}
