#pragma once

#include <cstdint>

#include "sampler/stacks/unwind/frame_rule.hpp"

namespace laggard::stacks {

/// Loads libunwind, out of the program's sight: linked in, it would take over C++ exceptions.
/// Returns false if it is missing. Call it before any other thread may call `find_rule`.
bool load_unwinder();

/// Asks libunwind about one instruction of the module whose .eh_frame_hdr is at `unwind_table`.
/// Safe in a signal handler, as all memory is read through `code` and the loader is never asked.
FrameRule find_rule(Memory& code, std::uint64_t unwind_table, std::uint64_t address);

}  // namespace laggard::stacks
