#pragma once

#include "agent/config/plan.pb.h"
#include "agent/launch/job_process.hpp"

namespace laggard {

/// The exit status after --kill-on-deadlock has ended the job: Linux's EDEADLK.
inline constexpr int kDeadlockStatus = 35;

bool was_killed_on_deadlock(const Plan& plan);

/// Stamps the result with how the job ended, writes its reports, and prints the summary.
void conclude(const Plan& plan, const JobExit& exit);

/// The same, for a root agent whose launcher did not live to do it.
void conclude_for_launcher(const Plan& plan);

}  // namespace laggard
