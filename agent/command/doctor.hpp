#pragma once

#include <functional>

#include "agent/config/plan.pb.h"

namespace laggard {

/// Prints a line for each check, and returns 1 if any finds that profiling cannot work.
/// `read_settings` may throw, which is one of the findings.
int run_doctor(const std::function<Plan()>& read_settings);

}  // namespace laggard
