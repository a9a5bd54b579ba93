#pragma once

#include <optional>
#include <string>
#include <vector>

namespace laggard {

inline constexpr const char* kDefaultCounters = "PAPI_TOT_CYC,PAPI_TOT_INS,perf::CACHE-MISSES";

/// The names in a list with commas; none for "none".
std::vector<std::string> split_counters(const std::string& list);

/// What is wrong with a user's list; empty if nothing is. An event that PAPI knows but cannot count
/// here passes, since the job may run on other hardware.
std::string check_counters(const std::string& list);

/// Starts the event, since PAPI lists events that it cannot count.
std::optional<std::string> why_not_countable(const std::string& name);

}  // namespace laggard
