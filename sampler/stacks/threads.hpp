#pragma once

#include "sampler/stacks/handler/state.hpp"

namespace laggard::stacks {

/// Null if there is no memory.
SampledThread* allocate_thread();

/// Samples the calling thread as the main one, the threads that are running, and all later ones.
bool sample_all_threads(SampledThread& main_thread);

}  // namespace laggard::stacks
