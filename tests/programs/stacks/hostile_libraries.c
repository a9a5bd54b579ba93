#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <papi.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "hostile.h"

static void* open_library(const char* path, int scope) {
  void* library = dlopen(path, RTLD_NOW | scope);
  REQUIRE(library != NULL);
  return library;
}

static void* throw_often(void* plugin) {
  int (*count_destructors)(int) = dlsym(plugin, "count_destructors_of_throw");
  FOR_CPU_SECONDS(0.1) {
    REQUIRE(count_destructors(8) == 8);
  }
  return NULL;
}

static void* trace_often(void* unused) {
  FOR_CPU_SECONDS(0.1) {
    void* frames[32];
    REQUIRE(backtrace(frames, 32) >= 2);
    free(malloc(100000));
  }
  return unused;
}

static int dawdle(struct dl_phdr_info* module, size_t size, void* unused) {
  for (volatile size_t step = 0; step < 10 * size; ++step) {
  }
  return module == unused;
}

static void* hold_loader_lock(void* unused) {
  FOR_CPU_SECONDS(0.1) {
    dl_iterate_phdr(dawdle, NULL);
  }
  return unused;
}

static void* load_and_unload(void* unused) {
  FOR_CPU_SECONDS(0.2) {
    void* plugin = open_library(SECOND_PLUGIN, RTLD_LOCAL);
    ((void (*)(void))dlsym(plugin, "busy_in_second"))();
    REQUIRE(dlclose(plugin) == 0);
  }
  return unused;
}

void fight_over_loader(void) {
  void* plugin = open_library(FIRST_PLUGIN, RTLD_LOCAL);
  void* (*const routines[])(void*) = {throw_often, trace_often, hold_loader_lock, load_and_unload,
                                      load_and_unload};
  enum { kThreads = sizeof routines / sizeof *routines };
  pthread_t threads[kThreads];
  for (int index = 0; index < kThreads; ++index) {
    REQUIRE(pthread_create(&threads[index], NULL, routines[index], plugin) == 0);
  }
  for (int index = 0; index < kThreads; ++index) {
    pthread_join(threads[index], NULL);
  }
  survivor();
}

void run_destructors(void) {
  void* plugin = open_library(FIRST_PLUGIN, RTLD_LOCAL);
  Dl_info unwinder;
  REQUIRE(dladdr(dlsym(plugin, "_Unwind_Resume"), &unwinder) != 0);
  REQUIRE(dlsym(RTLD_DEFAULT, "_Unwind_Resume") == NULL ||
          dlsym(RTLD_DEFAULT, "_Unwind_Resume") == unwinder.dli_saddr);
  throw_often(plugin);
  for (int round = 0; round < 100 * scale; ++round) {
    int destroyed = 0;
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, dlsym(plugin, "exit_thread"), &destroyed) == 0);
    pthread_join(thread, NULL);
    REQUIRE(pthread_create(&thread, NULL, dlsym(plugin, "await_cancellation"), &destroyed) == 0);
    usleep(round % 2 * 500);
    pthread_cancel(thread);
    pthread_join(thread, NULL);
    REQUIRE(destroyed == 2);
  }
  survivor();
}

enum { kFiles = 64, kKeptFile = 1000, kBytes = 4096 };

static void* replace_descriptors(void* unused) {
  /* MPICH's launcher kills a rank whose line to it closes. */
  const char* line = getenv("PMI_FD");
  REQUIRE(line == NULL || dup2(atoi(line), kKeptFile) == kKeptFile);
  REQUIRE(close_range(3, kKeptFile - 1, 0) == 0);
  for (int file = 3; file < kFiles; ++file) {
    REQUIRE(open(".", O_TMPFILE | O_RDWR, 0600) == file && ftruncate(file, kBytes) == 0);
  }
  survivor();
  return unused;
}

/* MPI does not survive this, so the program ends here. */
void reuse_descriptors(void) {
  BURN(0.05);
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, replace_descriptors, NULL) == 0);
  pthread_join(thread, NULL);
  BURN(0.05);
  for (int file = 3; file < kFiles; ++file) {
    struct stat status;
    REQUIRE(fstat(file, &status) == 0 && status.st_size == kBytes && status.st_blocks == 0);
    REQUIRE(lseek(file, 0, SEEK_CUR) == 0);
  }
  puts("finished");
  exit(0);
}

/* Answers as a kernel does whose perf_event_paranoid forbids counting. */
void refuse_counters(void) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  const struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
  REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
}

void load_papi(void) {
  open_library("libpapi.so", RTLD_GLOBAL);
}

#define PAPI(function) ((__typeof__(&function))dlsym(papi, #function))

void use_papi(void) {
  void* papi = open_library("libpapi.so", RTLD_LOCAL);
  REQUIRE(PAPI(PAPI_is_initialized)() == PAPI_NOT_INITED);
  REQUIRE(PAPI(PAPI_library_init)(PAPI_VER_CURRENT) == PAPI_VER_CURRENT);
  int events = PAPI_NULL;
  REQUIRE(PAPI(PAPI_create_eventset)(&events) == PAPI_OK);
  if (PAPI(PAPI_add_named_event)(events, "perf::TASK-CLOCK") == PAPI_OK) {
    REQUIRE(PAPI(PAPI_start)(events) == PAPI_OK);
    BURN(0.05);
    long long nanoseconds = 0;
    REQUIRE(PAPI(PAPI_stop)(events, &nanoseconds) == PAPI_OK && nanoseconds > 0);
  }
  PAPI(PAPI_shutdown)();
  survivor();
}
