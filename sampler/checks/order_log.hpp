#pragma once

// The rank's first posts and waits, from which the reducer finds sends that rely on buffering.
// The caller holds the tables' lock.

#include "sampler/checks/hooks.hpp"

namespace laggard::checks::inline LAGGARD_FLAVOUR {

inline constexpr int kNoStep = -1;

/// Returns the step's index, or kNoStep once the log is full or closed.
int log_post(const Call& call, OrderStep::Kind kind, MPI_Comm communicator, int partner, int tag);
void log_wait(const Call& call, int post);

/// For when the log could no longer tell which send meets which receive.
void close_order_log();

}  // namespace laggard::checks::inline LAGGARD_FLAVOUR
