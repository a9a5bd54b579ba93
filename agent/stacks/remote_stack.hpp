#pragma once

#include <sys/types.h>

#include <cstdint>
#include <vector>

#include "agent/stacks/process_modules.hpp"

namespace laggard {

struct RemoteStack {
  std::vector<CodeAddress> frames;  ///< innermost first; never empty
  bool is_complete = false;
};

/// Unwinds a thread of another process that is at rest, without stopping or signalling it. The
/// kernel gives out only these two of its registers.
RemoteStack unwind_remote_stack(pid_t pid, const ProcessModules& modules,
                                std::uint64_t stack_pointer, std::uint64_t instruction_pointer);

}  // namespace laggard
