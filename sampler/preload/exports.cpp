#include "sampler/preload/exports.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <string>
#include <string_view>

#include "sampler/preload/flavour.hpp"
#include "sampler/runtime/sites.hpp"
#include "sampler/runtime/symbols.hpp"
#include "sampler/runtime/warning.hpp"

// The entry's address stays in r10, which carries no argument.
#define LAGGARD_EXPORT(name, index)                    \
  asm(".pushsection .text\n"                           \
      ".globl " #name                                  \
      "\n"                                             \
      ".type " #name                                   \
      ", @function\n"                                  \
      ".p2align 5\n" #name                             \
      ":\n"                                            \
      ".cfi_startproc\n"                               \
      "lea laggard_entries+16*" #index                 \
      "(%rip), %r10\n"                                 \
      "mov laggard_this_thread@gottpoff(%rip), %r11\n" \
      "mov %r10, %fs:(%r11)\n"                         \
      "jmp *(%r10)\n"                                  \
      ".cfi_endproc\n"                                 \
      ".size " #name ", .-" #name                      \
      "\n"                                             \
      ".popsection");
#include "sampler/mpi/exports.inc"
#include "sampler/shmem/exports.inc"
#undef LAGGARD_EXPORT

asm(R"(
  .pushsection .text
  .type laggard_first_call, @function
laggard_first_call:
  .cfi_startproc
  .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
  push %\register
  .cfi_adjust_cfa_offset 8
  .endr
  sub $128, %rsp
  .cfi_adjust_cfa_offset 128
  .irp number, 0, 1, 2, 3, 4, 5, 6, 7
  movups %xmm\number, 16*\number(%rsp)
  .endr
  mov %r10, %rdi
  call laggard_pick_target
  .irp number, 0, 1, 2, 3, 4, 5, 6, 7
  movups 16*\number(%rsp), %xmm\number
  .endr
  add $128, %rsp
  .cfi_adjust_cfa_offset -128
  mov %rax, %r11
  .irp register, rax, r9, r8, rcx, rdx, rsi, rdi
  pop %\register
  .cfi_adjust_cfa_offset -8
  .endr
  jmp *%r11
  .cfi_endproc
  .size laggard_first_call, .-laggard_first_call
  .popsection
)");

namespace laggard::preload {

/// A call's MPI_ and PMPI_ names follow each other. OpenSHMEM's come last.
constexpr std::array kExportedNames = std::to_array<const char*>({
#define LAGGARD_EXPORT(name, index) #name,
#include "sampler/mpi/exports.inc"
#include "sampler/shmem/exports.inc"
#undef LAGGARD_EXPORT
});

constexpr std::size_t kMpiExports =
    std::ranges::find(kExportedNames, std::string_view("shmem_init")) - kExportedNames.begin();
static_assert(kMpiExports / 2 < runtime::kFirstCoarrayCall);
static_assert(sizeof(Entry) == 16);

extern "C" {

[[gnu::visibility("hidden")]] extern const char laggard_first_call[];

Entry laggard_entries[] = {
#define LAGGARD_EXPORT(name, index) {laggard_first_call, nullptr},
#include "sampler/mpi/exports.inc"
#include "sampler/shmem/exports.inc"
#undef LAGGARD_EXPORT
};

/// A program that looks for a function at run time finds it in the sampler, even if MPI lacks it.
static int fail_as_missing() {
  constexpr int kSomeError = 1;
  return kSomeError;
}

const void* laggard_pick_target(Entry* entry) {
  const int saved_errno = errno;
  const std::size_t index = entry - laggard_entries;
  const std::string name = kExportedNames[index];
  const void* target = entry->next = runtime::find_symbol(name.c_str());
  if (target == nullptr) {
    runtime::warn_once("the program called " + name + ", which its MPI library does not have");
    target = reinterpret_cast<const void*>(fail_as_missing);
  } else {
    const bool is_mpi = index < kMpiExports;
    if (const void* const* const wrappers =
            is_mpi ? wrappers_for_program() : shmem_wrappers_for_program()) {
      target = wrappers[is_mpi ? index / 2 : index - kMpiExports];
    }
    segment::publish(entry->target, target);
  }
  runtime::this_thread.entry = entry;
  errno = saved_errno;
  return target;
}
}

}  // namespace laggard::preload
