// churn SECONDS [MILLISECONDS A STEP]: mostly sleeps, and keeps doing what could make a profiler's
// tables grow: each step has a new tag, a new communicator and a new thread.
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static void* compute(void* unused) {
  volatile double sum = 0;
  for (int term = 0; term < 200000; ++term) {
    sum += term;
  }
  return unused;
}

int main(int count, char** words) {
  int level = 0;
  MPI_Init_thread(&count, &words, MPI_THREAD_FUNNELED, &level);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const double end = MPI_Wtime() + (count > 1 ? atof(words[1]) : 1);
  for (int step = 0, is_over = 0; !is_over; ++step) {
    pthread_t thread;
    pthread_create(&thread, NULL, compute, NULL);
    pthread_join(thread, NULL);
    usleep(1000 * (count > 2 ? atoi(words[2]) : 500));

    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    const int tag = step % 32000;
    int received = 0;
    MPI_Request request;
    MPI_Irecv(&received, 1, MPI_INT, (rank + size - 1) % size, tag, MPI_COMM_WORLD, &request);
    MPI_Send(&step, 1, MPI_INT, (rank + 1) % size, tag, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    is_over = MPI_Wtime() > end;
    MPI_Allreduce(MPI_IN_PLACE, &is_over, 1, MPI_INT, MPI_MAX, copy);
    MPI_Comm_free(&copy);
  }
  MPI_Finalize();
  return 0;
}
