#include "tests/unit/stacks/named_code.hpp"

#include <functional>

namespace laggard::test {

[[gnu::noinline]] void note_return_address(CallInCode& call, std::uint32_t line) {
  call.return_address = reinterpret_cast<std::uintptr_t>(__builtin_return_address(0));
  call.inner_line = line;
}

struct InlinedCaller {
  void operator()(CallInCode& call) const { note_return_address(call, __LINE__); }
};

CallInCode call_from_inlined_code(int times) {
  CallInCode call;
  for (int time = 0; time < times; ++time) {
    call.outer_line = __LINE__ + 1;
    std::invoke(InlinedCaller(), call);
  }
  return call;
}

}  // namespace laggard::test
