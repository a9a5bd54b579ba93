#pragma once

#include "agent/config/plan.pb.h"
#include "agent/system/environment.hpp"

namespace laggard {

/// Runs and profiles the command, and exits as it does. It throws only before the job has started.
[[noreturn]] void run_job(Plan plan, const Words& command);

/// The same for a launcher in a script that is under `run_job`, whose plan this is.
[[noreturn]] void run_job_of_script(Plan plan, const Words& command);

/// Replaces this process by the command, with nothing of Laggard in it.
[[noreturn]] void run_unprofiled(const Words& command);

}  // namespace laggard
