#pragma once

#include "sampler/stacks/handler/counter_set.hpp"

namespace laggard::stacks {

/// Loads PAPI and starts, on the calling thread, those of the named events that can run.
void start_first_counters(const char* comma_separated_names, CounterSet& counters);

/// Starts the same events on another thread, if the process can spare the descriptors.
void start_counters(CounterSet& counters);
void stop_counters(CounterSet& counters);

}  // namespace laggard::stacks
