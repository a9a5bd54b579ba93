#pragma once

#include <sys/syscall.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>

#include "sampler/stacks/stack_area.hpp"
#include "sampler/stacks/unwind/frame_rule.hpp"

namespace laggard::stacks {

/// This process's memory, read only after the kernel has found the page readable. It remembers
/// pages, so it must not outlive one walk.
class OwnMemory final : public Memory {
 public:
  bool read(std::uint64_t address, std::uint64_t& word) override {
    return read_into(address, word);
  }

  /// The memory may have been freed since its address was learnt, so callers check what they get.
  template <typename Value>
  [[gnu::no_sanitize_address]] bool read_into(std::uint64_t address, Value& value) {
    static_assert(sizeof value <= kPageBytes);
    if (!has_page(address / kPageBytes) || !has_page((address + sizeof value - 1) / kPageBytes)) {
      return false;
    }
    // Not memcpy, which a sanitizer would intercept.
    struct [[gnu::packed, gnu::may_alias]] Unaligned {
      Value value;
    };
    value = reinterpret_cast<const Unaligned*>(address)->value;
    return true;
  }

 private:
  bool has_page(std::uint64_t page) {
    std::uint64_t& remembered = readable_[page % readable_.size()];
    if (page == 0 || (remembered != page && !kernel_can_read(page * kPageBytes))) {
      return false;
    }
    remembered = page;
    return true;
  }

  /// rt_sigprocmask copies in the mask before it rejects a bad operation, and then does nothing.
  /// Unlike a pipe, this needs no descriptor that the program might close.
  static bool kernel_can_read(std::uint64_t address) {
    long result = SYS_rt_sigprocmask;
    register long mask_bytes asm("r10") = 8;
    asm volatile("syscall"
                 : "+a"(result)
                 : "D"(-1L), "S"(address), "d"(0L), "r"(mask_bytes)
                 : "rcx", "r11", "memory");
    return result == -EINVAL;
  }

  std::array<std::uint64_t, 8> readable_{};
};

}  // namespace laggard::stacks
