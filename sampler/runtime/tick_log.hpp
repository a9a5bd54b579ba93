#pragma once

// What a rank logs about the ticks: the calls that spanned one, and the first posts after one.

#include "sampler/runtime/thread.hpp"

namespace laggard::runtime {

/// Logs the current call if it spanned a tick, with its operations and the completed requests.
/// It is only worth calling once `exit` has reached the thread's `next_check`.
[[gnu::cold]] void log_call(ThreadSlot& thread, Cycles exit, segment::CallRecord::Kind kind);

/// Logs the receive that follows a logged one, which tells whether they came in the wrong order.
[[gnu::cold]] void log_next_receive(ThreadSlot& thread, const Operation& receive);

/// Before the channel's next post, once it is due.
void log_post(ThreadSlot& thread, segment::Channel& channel, Cycles time, int tag);

/// Forgets what was logged for the channel that had this index.
void reset_post_log(std::uint16_t channel);

}  // namespace laggard::runtime
