#pragma once

// Where OpenCoarrays lies in the process. `caf` links it into the program, so its functions cannot
// be interposed, and are known only by the places that their MPI calls come from.

#include <cstdint>

namespace laggard::runtime {

struct CodeRange {
  std::uintptr_t start = 0;
  std::uintptr_t size = 0;

  /// The call that returns here may be the function's last instruction.
  [[nodiscard]] bool called(std::uintptr_t return_address) const {
    return return_address - 1 - start < size;
  }
};

/// Empty unless the runtime has been found.
struct CoarrayCode {
  CodeRange lock;
  CodeRange unlock;
  CodeRange event_post;
  CodeRange event_wait;
};

[[gnu::visibility("hidden")]] extern constinit CoarrayCode coarray_code;

/// Looks, once, in the symbols of the module that holds `address`.
[[gnu::cold]] void find_coarray_code(std::uintptr_t address);

bool is_coarray_code(std::uintptr_t return_address);

}  // namespace laggard::runtime
