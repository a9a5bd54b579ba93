#include <alloca.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "hostile.h"

/* Each counts down its first argument, with its second in %rbp. */
typedef void Spin(long steps, void* frame_pointer);
#define SPIN(name, before, after)                                                   \
  Spin name;                                                                        \
  __asm__(".pushsection .text\n.type " #name ", @function\n" #name ":\n" before     \
          "\npush %rbp\nmov %rsi, %rbp\n1: dec %rdi\njnz 1b\npop %rbp\nret\n" after \
          "\n.size " #name ", . - " #name "\n.popsection")

SPIN(without_unwind_data, "", "");
SPIN(with_wrong_frame_register, ".cfi_startproc\n.cfi_def_cfa %rbp, 16", ".cfi_endproc");
SPIN(with_huge_frame, ".cfi_startproc\n.cfi_def_cfa_offset 0x70000000", ".cfi_endproc");
SPIN(with_wrong_return_address, ".cfi_startproc", ".cfi_endproc");
/* The frame's address is an expression that jumps back to its own start. */
SPIN(with_endless_expression, ".cfi_startproc\n.cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff",
     ".cfi_endproc");

static Spin* generate_code(void) {
  static const unsigned char count_down[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
  void* code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(code, count_down, sizeof count_down);
  REQUIRE(mprotect(code, 4096, PROT_READ | PROT_EXEC) == 0);
  return code;
}

void mislead_unwinder(void) {
  /* A frame that is its own caller, and a page above the stack pointer that cannot be read. */
  void* cycle[2] = {cycle, (char*)with_wrong_frame_register + 8};
  char* forbidden = (char*)(((unsigned long)alloca(8192) + 4095) & ~4095UL);
  REQUIRE(mprotect(forbidden, 4096, PROT_NONE) == 0);
  void* const frame_pointers[] = {NULL, (void*)-4096, forbidden, forbidden - 12, cycle};
  Spin* const spins[] = {without_unwind_data,       with_wrong_frame_register, with_huge_frame,
                         with_wrong_return_address, with_endless_expression,   generate_code()};
  for (size_t spin = 0; spin < sizeof spins / sizeof *spins; ++spin) {
    for (size_t frame = 0; frame < sizeof frame_pointers / sizeof *frame_pointers; ++frame) {
      FOR_CPU_SECONDS(0.015) {
        spins[spin](200000, frame_pointers[frame]);
      }
    }
  }
  REQUIRE(mprotect(forbidden, 4096, PROT_READ | PROT_WRITE) == 0);
  survivor();
}

DISTINCT static void in_coroutine(void) {
  BURN(0.1);
}

static void* guarded_stack(size_t bytes) {
  char* memory = mmap(NULL, bytes + 8192, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(mprotect(memory + 4096, bytes, PROT_READ | PROT_WRITE) == 0);
  return memory + 4096;
}

static void run_coroutine(void) {
  ucontext_t caller;
  ucontext_t coroutine;
  getcontext(&coroutine);
  coroutine.uc_stack = (stack_t){.ss_sp = guarded_stack(4096), .ss_size = 1024};
  coroutine.uc_link = &caller;
  makecontext(&coroutine, in_coroutine, 0);
  swapcontext(&caller, &coroutine);
}

DISTINCT static void* on_full_stack(void* unused) {
  pthread_attr_t attributes;
  void* bottom = NULL;
  size_t bytes = 0;
  pthread_getattr_np(pthread_self(), &attributes);
  pthread_attr_getstack(&attributes, &bottom, &bytes);
  volatile char* filler = alloca((char*)&attributes - (char*)bottom - 1024);
  *filler = 0;
  BURN(0.1);
  return unused;
}

static void run_tiny_thread(void) {
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 2 * PTHREAD_STACK_MIN);
  REQUIRE(pthread_create(&thread, &attributes, on_full_stack, NULL) == 0);
  pthread_join(thread, NULL);
}

DISTINCT static void recurse(int depth) {
  if (depth > 0) {
    recurse(depth - 1);
  } else {
    BURN(0.1);
  }
}

DISTINCT static void in_signal_handler(int number) {
  BURN(number == SIGUSR1 ? 0.1 : 0);
}

DISTINCT static void raise_signal(void) {
  signal(SIGUSR1, in_signal_handler);
  raise(SIGUSR1);
}

DISTINCT static void with_small_signal_stack(void) {
  const size_t bytes = (getauxval(AT_MINSIGSTKSZ) / 4096 + 1) * 4096;
  const stack_t small = {.ss_sp = guarded_stack(bytes), .ss_size = bytes};
  REQUIRE(sigaltstack(&small, NULL) == 0);
  BURN(0.1);
}

void use_odd_stacks(void) {
  run_coroutine();
  run_tiny_thread();
  recurse(50000);
  raise_signal();
  with_small_signal_stack();
  survivor();
}
