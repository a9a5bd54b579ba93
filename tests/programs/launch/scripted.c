// An MPI program that carries out its arguments in order. Each is a verb and a value:
//   steps N      N calls of MPI_Allreduce, to which rank 0 comes late
//   until FILE   such steps, until the file exists
//   idle FILE    no MPI at all, until the file exists
//   nap MS       no MPI at all, for that long
//   trap -       from now on, each rank prints "USR1" when it gets that signal
//   show NAME    each rank prints a variable, and the CPUs that it may use
//   echo -       rank 0 copies standard input to standard output
//   crash RANK, kill RANK, abort RANK, deadlock -, exit STATUS
#define _GNU_SOURCE
#include <mpi.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank;

static int step(int flag) {
  usleep(rank == 0 ? 20000 : 15000);
  MPI_Allreduce(MPI_IN_PLACE, &flag, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  return flag;
}

static void show(const char* name) {
  cpu_set_t cpus;
  sched_getaffinity(0, sizeof cpus, &cpus);
  printf("rank %d: %s=%s, cpus", rank, name, getenv(name) ? getenv(name) : "");
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &cpus)) {
      printf(" %d", cpu);
    }
  }
  printf("\n");
  fflush(stdout);
}

static void print_signal(int number) {
  if (number == SIGUSR1 && write(STDOUT_FILENO, "USR1\n", 5) < 0) {
    _exit(1);
  }
}

__attribute__((noinline, noclone)) static void meet_an_end(const char* verb) {
  if (strcmp(verb, "abort") == 0) {
    MPI_Abort(MPI_COMM_WORLD, 7);
  }
  if (strcmp(verb, "kill") == 0) {
    raise(SIGKILL);
  }
  static int* volatile nowhere;
  *nowhere = 1;
}

int main(int count, char** words) {
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int status = 0;
  for (int index = 1; index + 1 < count; index += 2) {
    const char* verb = words[index];
    const char* value = words[index + 1];
    if (strcmp(verb, "steps") == 0) {
      for (int done = 0; done < atoi(value); ++done) {
        step(0);
      }
    } else if (strcmp(verb, "until") == 0) {
      while (!step(access(value, F_OK) == 0)) {
      }
    } else if (strcmp(verb, "idle") == 0) {
      while (access(value, F_OK) != 0) {
        usleep(20000);
      }
    } else if (strcmp(verb, "show") == 0) {
      show(value);
    } else if (strcmp(verb, "echo") == 0) {
      for (int letter = 0; rank == 0 && (letter = getchar()) != EOF;) {
        putchar(letter);
      }
      fflush(stdout);
    } else if (strcmp(verb, "nap") == 0) {
      usleep(1000 * atoi(value));
    } else if (strcmp(verb, "trap") == 0) {
      signal(SIGUSR1, print_signal);
    } else if (strcmp(verb, "deadlock") == 0) {
      MPI_Recv(&status, 1, MPI_INT, rank ^ 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else if (strcmp(verb, "exit") == 0) {
      status = atoi(value);
    } else if (rank == atoi(value)) {
      meet_an_end(verb);
    }
  }
  MPI_Finalize();
  return status;
}
