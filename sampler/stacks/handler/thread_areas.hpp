#pragma once

#include <sys/types.h>

#include "sampler/stacks/handler/state.hpp"

namespace laggard::stacks {

/// Gives the calling thread an area of the segment, unless all are taken or memory is short.
bool claim_area(SampledThread& thread);
void release_area(SampledThread& thread);

SchedulerTimes read_scheduler_times(const char* path);

/// Appends a sample to the thread's ring, or counts it as lost.
void write_sample(SampledThread& thread, SampleRecord record, const Frame* callers);

}  // namespace laggard::stacks
