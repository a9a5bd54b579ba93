// mistakes faulty|correct SCENARIO...: three ranks play the scenarios in turn, each on a
// communicator of its own, with or without the mistake.

#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { kTag = 5 };

static int is_faulty;
static int rank;
static MPI_Comm team;
static int words[8];
static int results[8];
static int keeps_team;
static int calls_after_end;

/// Only the last rank makes the mistake.
static int errs(void) {
  return is_faulty && rank == 2;
}

static void send_words(int count, int target) {
  MPI_Send(words, count, MPI_INT, target, kTag, team);
}

static void receive_words(int count, int source) {
  MPI_Recv(results, count, MPI_INT, source, kTag, team, MPI_STATUS_IGNORE);
}

// The mismatches that follow are those that both libraries survive.

static void other_operation(void) {
  MPI_Allreduce(words, results, 1, MPI_INT, errs() ? MPI_MAX : MPI_SUM, team);
}

static void other_root(void) {
  MPI_Bcast(words, 0, MPI_INT, errs() ? 1 : 0, team);
}

static void other_size(void) {
  MPI_Comm_set_errhandler(team, MPI_ERRORS_RETURN);
  MPI_Bcast(words, errs() ? 2 : 1, MPI_INT, 0, team);
}

static void other_call(void) {
  if (errs()) {
    MPI_Allreduce(words, results, 0, MPI_INT, MPI_SUM, team);
  } else {
    MPI_Bcast(words, 0, MPI_INT, 0, team);
  }
}

static void late_mismatch(void) {
  for (int step = 1; step <= 60; ++step) {
    MPI_Bcast(words, 0, MPI_INT, errs() && step == 40 ? 1 : 0, team);
  }
}

static void extra_collective(void) {
  if (errs()) {
    MPI_Bcast(words, 0, MPI_INT, 0, MPI_COMM_WORLD);
  }
}

static void other_type(void) {
  MPI_Bcast(words, 1, errs() ? MPI_FLOAT : MPI_INT, 0, team);
}

static void unreceived(void) {
  keeps_team = 1;
  if (rank == 2) {
    send_words(1, 0);
  } else if (rank == 0 && !is_faulty) {
    receive_words(1, 2);
  }
}

static void open_receive(void) {
  static int word;
  MPI_Request request = MPI_REQUEST_NULL;
  keeps_team = 1;
  if (rank == 2) {
    MPI_Irecv(&word, 1, MPI_INT, 0, kTag, team, &request);
  } else if (rank == 0 && !is_faulty) {
    send_words(1, 2);
  }
  if (!is_faulty) {
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
}

static void leaks(void) {
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Win window = MPI_WIN_NULL;
  void* base = NULL;
  MPI_Comm_dup(team, &copy);
  MPI_Type_contiguous(2, MPI_INT, &type);
  MPI_Type_commit(&type);
  MPI_Send_init(words, 1, MPI_INT, 0, kTag, MPI_COMM_WORLD, &request);
  MPI_Win_allocate(1, 1, MPI_INFO_NULL, team, &base, &window);
  if (!is_faulty) {
    MPI_Win_free(&window);
    MPI_Request_free(&request);
    MPI_Type_free(&type);
    MPI_Comm_free(&copy);
  }
}

static void race(void) {
  const int is_sender = rank == 1 || errs();
  if (is_sender) {
    send_words(1, 0);
  }
  for (int message = 0; rank == 0 && message <= is_faulty; ++message) {
    receive_words(1, MPI_ANY_SOURCE);
  }
}

static void* call_from_thread(void* unused) {
  MPI_Barrier(MPI_COMM_SELF);
  return unused;
}

static void run_thread(void) {
  pthread_t thread = 0;
  pthread_create(&thread, NULL, call_from_thread, NULL);
  pthread_join(thread, NULL);
}

static int run_thread_inside_call(MPI_Comm communicator, int key, void* value, void* state) {
  (void)communicator, (void)key, (void)value, (void)state;
  run_thread();
  return MPI_SUCCESS;
}

static void two_threads_at_once(void) {
  if (errs()) {
    int key = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, run_thread_inside_call, &key, NULL);
    MPI_Comm_set_attr(team, key, NULL);
  } else {
    run_thread();
  }
}

static void second_thread(void) {
  if (errs()) {
    run_thread();
  } else {
    call_from_thread(NULL);
  }
}

/// Open MPI's mpirun can hang if a rank aborts while others are in MPI_Finalize.
static void await_abort(void) {
  MPI_Barrier(team);
}

static void truncation(void) {
  if (rank == 0) {
    send_words(4, 2);
  } else if (rank == 2) {
    receive_words(is_faulty ? 2 : 6, 0);
  }
  await_abort();
}

static void bad_rank(void) {
  send_words(1, errs() ? 99 : MPI_PROC_NULL);
  await_abort();
}

static void put_words(int count, int target) {
  MPI_Win window = MPI_WIN_NULL;
  void* base = NULL;
  MPI_Win_allocate(sizeof words, 1, MPI_INFO_NULL, team, &base, &window);
  MPI_Win_fence(0, window);
  MPI_Put(words, count, MPI_INT, target, 0, 1, MPI_INT, window);
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);
}

static void bad_target(void) {
  put_words(1, errs() ? 99 : rank);
}

static void oversized_put(void) {
  put_words(errs() ? 2 : 1, rank);
}

static void returned_error(void) {
  MPI_Comm_set_errhandler(team, MPI_ERRORS_RETURN);
  MPI_Send(words, 1, MPI_INT, MPI_PROC_NULL, errs() ? -5 : kTag, team);
}

static void after_finalize(void) {
  calls_after_end = errs();
}

static void overlap(void) {
  MPI_Request requests[2];
  MPI_Status statuses[2];
  MPI_Irecv(results, 2, MPI_INT, rank, kTag, team, &requests[0]);
  MPI_Irecv(results + (errs() ? 1 : 2), 2, MPI_INT, rank, kTag, team, &requests[1]);
  send_words(2, rank);
  send_words(2, rank);
  MPI_Waitall(2, requests, statuses);
}

static void changed_buffer(void) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(words, 2, MPI_INT, rank, kTag, team, &request);
  ++words[errs() ? 1 : 2];
  receive_words(2, rank);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void other_message_type(void) {
  MPI_Datatype two_ints = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(2, MPI_INT, &two_ints);
  MPI_Type_commit(&two_ints);
  if (rank == 0) {
    MPI_Send(words, 1, two_ints, 2, kTag, team);
  } else if (rank == 2) {
    MPI_Recv(results, 2, is_faulty ? MPI_FLOAT : MPI_INT, 0, kTag, team, MPI_STATUS_IGNORE);
  }
  MPI_Type_free(&two_ints);
}

static void buffered_sends(void) {
  const int sends_first = is_faulty || rank != 0;
  if (sends_first) {
    send_words(1, (rank + 1) % 3);
  }
  receive_words(1, (rank + 2) % 3);
  if (!sends_first) {
    send_words(1, (rank + 1) % 3);
  }
}

static void flood(void) {
  for (int message = 0; message < (is_faulty ? 500000 : 10); ++message) {
    MPI_Sendrecv(words, 1, MPI_INT, rank, kTag, results, 1, MPI_INT, rank, kTag, team,
                 MPI_STATUS_IGNORE);
  }
}

// The scenarios from here on have no faulty form.

/// Prints what a program can see of its error handlers.
static void handlers(void) {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Win window = MPI_WIN_NULL;
  void* base = NULL;
  MPI_Comm_get_errhandler(team, &handler);
  int fatal = handler == MPI_ERRORS_ARE_FATAL;
  MPI_Comm_set_errhandler(team, handler);
  MPI_Errhandler_free(&handler);
  MPI_Comm_get_errhandler(team, &handler);
  fatal += handler == MPI_ERRORS_ARE_FATAL;
  MPI_Errhandler_free(&handler);
  MPI_Win_allocate(1, 1, MPI_INFO_NULL, team, &base, &window);
  MPI_Win_get_errhandler(window, &handler);
  fatal += handler == MPI_ERRORS_ARE_FATAL;
  MPI_Errhandler_free(&handler);
  MPI_Win_free(&window);
  printf("%d of 3 handlers are fatal\n", fatal);
}

/// Ranks may describe the same data in different ways.
static void equivalent_types(void) {
  MPI_Bcast(words, rank == 0 ? 1 : 2, rank == 0 ? MPI_2INT : MPI_INT, 0, team);
  MPI_Gather(rank == 0 ? MPI_IN_PLACE : words, rank == 0 ? 0 : 1,
             rank == 0 ? MPI_DATATYPE_NULL : MPI_INT, rank == 0 ? results : NULL, rank == 0,
             MPI_INT, 0, team);
}

/// The sender's counts outlive the receiver's.
static void freed_by_receiver(void) {
  keeps_team = rank == 1;
  if (rank == 1) {
    send_words(1, 0);
  } else if (rank == 0) {
    receive_words(1, 1);
  }
}

#define SCENARIO(name) \
  { #name, name }

static const struct {
  const char* name;
  void (*play)(void);
} kScenarios[] = {
    SCENARIO(other_operation),
    SCENARIO(other_root),
    SCENARIO(other_size),
    SCENARIO(other_call),
    SCENARIO(late_mismatch),
    SCENARIO(other_type),
    SCENARIO(unreceived),
    SCENARIO(open_receive),
    SCENARIO(leaks),
    SCENARIO(race),
    SCENARIO(second_thread),
    SCENARIO(truncation),
    SCENARIO(bad_rank),
    SCENARIO(bad_target),
    SCENARIO(returned_error),
    SCENARIO(after_finalize),
    SCENARIO(overlap),
    SCENARIO(changed_buffer),
    SCENARIO(buffered_sends),
    SCENARIO(other_message_type),
    SCENARIO(handlers),
    SCENARIO(equivalent_types),
    SCENARIO(freed_by_receiver),
    SCENARIO(flood),
    SCENARIO(oversized_put),
    SCENARIO(extra_collective),
    SCENARIO(two_threads_at_once),
};

static void play(const char* name) {
  for (size_t index = 0; index < sizeof kScenarios / sizeof *kScenarios; ++index) {
    if (strcmp(name, kScenarios[index].name) == 0) {
      keeps_team = 0;
      MPI_Comm_dup(MPI_COMM_WORLD, &team);
      kScenarios[index].play();
      if (!keeps_team) {
        MPI_Comm_free(&team);
      }
      return;
    }
  }
  MPI_Abort(MPI_COMM_WORLD, 2);
}

int main(int argc, char** argv) {
  int level = MPI_THREAD_SINGLE;
  for (int index = 2; index < argc; ++index) {
    level = strcmp(argv[index], "two_threads_at_once") == 0 ? MPI_THREAD_SERIALIZED : level;
    if (strcmp(argv[index], "before_init") == 0) {
      MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    }
  }
  MPI_Init_thread(&argc, &argv, level, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  is_faulty = strcmp(argv[1], "faulty") == 0;
  for (int index = 2; index < argc; ++index) {
    play(argv[index]);
  }
  MPI_Finalize();
  if (calls_after_end) {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  }
  return 0;
}
