#pragma once

#include <string>

#include "agent/config/plan.pb.h"

namespace laggard {

/// A plan holds secrets, so it travels in the environment, which other users cannot read.
inline constexpr const char* kPlanVariable = "LAGGARD_RUN_PLAN";

/// The launcher speaks to the agents through their standard input. An input that ends between
/// these two bytes means that the launcher was killed.
inline constexpr char kHello = 'H';
inline constexpr char kGoodbye = 'G';

/// The subcommand by which the root agent has the reports written after that.
inline constexpr const char* kConcludeCommand = "conclude-for-launcher";

std::string encode_plan(const Plan& plan);

/// Throws std::runtime_error if the variable is missing or damaged.
Plan inherited_plan();

}  // namespace laggard
