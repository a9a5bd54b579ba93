// What a rank that only computes loses, as "NAME VALUE" lines: rank_cost THREADS SECONDS

#include <dirent.h>
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { kMaxThreads = 64, kSlices = 41 };

static pthread_barrier_t meeting;

static double seconds_now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/// The share of the time that went in interruptions. Longer gaps are other processes' turns.
static double spin(double seconds) {
  double lost = 0;
  const double start = seconds_now();
  for (double last = start, now; (now = seconds_now()) < start + seconds; last = now) {
    lost += now - last > 0.5e-6 && now - last < 100e-6 ? now - last : 0;
  }
  return lost / seconds;
}

static int by_size(const void* first, const void* second) {
  return (*(const double*)first > *(const double*)second) -
         (*(const double*)first < *(const double*)second);
}

static double spin_for_median(double seconds) {
  double shares[kSlices];
  for (int slice = 0; slice < kSlices; ++slice) {
    shares[slice] = spin(seconds / kSlices);
  }
  qsort(shares, kSlices, sizeof *shares, by_size);
  return shares[kSlices / 2];
}

static void* call_and_stay(void* team) {
  MPI_Barrier(*(MPI_Comm*)team);
  spin(0.03);
  pthread_barrier_wait(&meeting);
  pthread_barrier_wait(&meeting);
  return NULL;
}

static void print_resident_memory(void) {
  FILE* const status = fopen("/proc/self/status", "r");
  char line[256];
  while (fgets(line, sizeof line, status) != NULL) {
    long kibibytes = 0;
    char name[32];
    if (sscanf(line, "Rss%31[^:]: %ld", name, &kibibytes) == 2) {
      printf("%s %ld\n", name, 1024 * kibibytes);
    }
  }
  fclose(status);
}

/// Reserved pages count even if they are untouched. Only root may follow these links.
static void print_segment_size(void) {
  DIR* const files = opendir("/proc/self/map_files");
  for (const struct dirent* file; (file = readdir(files)) != NULL;) {
    char target[256] = {0};
    struct stat status;
    if (readlinkat(dirfd(files), file->d_name, target, sizeof target - 1) > 0 &&
        strstr(target, "/dev/shm/laggard-") != NULL &&
        fstatat(dirfd(files), file->d_name, &status, 0) == 0) {
      printf("Segment %ld\n", 512 * status.st_blocks);
    }
  }
  closedir(files);
}

int main(int argc, char** argv) {
  const int count = argc == 3 ? atoi(argv[1]) : -1;
  if (count < 0 || count > kMaxThreads) {
    fputs("usage: rank_cost THREADS SECONDS\n", stderr);
    return 2;
  }
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
  printf("Interrupted %f\n", spin_for_median(atof(argv[2])));

  pthread_t threads[kMaxThreads];
  MPI_Comm teams[kMaxThreads];
  pthread_barrier_init(&meeting, NULL, count + 1);
  for (int index = 0; index < count; ++index) {
    MPI_Comm_dup(MPI_COMM_SELF, &teams[index]);
    pthread_create(&threads[index], NULL, call_and_stay, &teams[index]);
  }
  pthread_barrier_wait(&meeting);
  print_resident_memory();
  print_segment_size();
  pthread_barrier_wait(&meeting);
  for (int index = 0; index < count; ++index) {
    pthread_join(threads[index], NULL);
    MPI_Comm_free(&teams[index]);
  }
  return MPI_Finalize();
}
