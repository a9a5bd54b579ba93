#pragma once

#include "sampler/segment/segment.hpp"

namespace laggard::runtime {

/// Null, after a warning, if it cannot be made. It stays mapped for the life of the process.
segment::Segment* create_segment();

/// Backs a thread's slot with memory, as touching a hole in a full /dev/shm would end the process.
bool reserve_slot(segment::ThreadSlot& slot);

void remove_segment();

/// Writes the totals to the run's output folder.
void save_totals(segment::Segment& segment);

}  // namespace laggard::runtime
