#pragma once

#include <cstdint>

// Compiled with debug data, for the tests of symbols.
namespace laggard::test {

struct CallInCode {
  std::uintptr_t return_address = 0;
  std::uint32_t outer_line = 0;
  std::uint32_t inner_line = 0;
};

/// Makes a call from a function inlined into it, through a template of the standard library.
CallInCode call_from_inlined_code(int times);

}  // namespace laggard::test
