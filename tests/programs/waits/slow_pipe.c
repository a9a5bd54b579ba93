#include <stdlib.h>
#include <unistd.h>

int open_slow_pipe(double pause_seconds, int block_bytes) {
  int ends[2];
  if (pipe(ends) != 0) {
    abort();
  }
  if (fork() != 0) {
    close(ends[0]);
    return ends[1];
  }
  close(ends[1]);
  char* block = malloc(block_bytes);
  while (read(ends[0], block, 1) == 1) {
    usleep((useconds_t)(pause_seconds * 1e6));
    for (long left = block_bytes - 1, taken = 1; left > 0 && taken > 0; left -= taken) {
      taken = read(ends[0], block, left);
    }
  }
  _exit(0);
}
