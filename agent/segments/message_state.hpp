#pragma once

#include <cstdint>

#include "agent/segments/places.hpp"
#include "reducer/model/check_observation.hpp"
#include "sampler/segment/segment.hpp"

namespace laggard {

/// Changes whenever a call begins or ends, but for polls that fail.
std::uint64_t read_progress(const segment::Segment& shared);

/// Only a rank that makes no progress meanwhile gives an exact one.
MessageState read_message_state(const segment::Segment& shared, Places& places);

}  // namespace laggard
