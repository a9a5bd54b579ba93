#pragma once

#include <chrono>

#include "agent/config/plan.pb.h"

// What the agents of a run did not see. Call these once the agents are gone.
namespace laggard {

/// Whether any rank that no agent served has saved its own totals.
bool has_saved_totals(const Plan& plan);

/// Moves those totals into the result.
void add_saved_totals(const Plan& plan);

/// Adds a notice to the result if it shows ranks as running, although the job has ended.
void note_unseen_ends(const Plan& plan, std::chrono::system_clock::time_point job_end);

}  // namespace laggard
