#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reducer/analysis/analysis.hpp"
#include "reducer/findings/profile_index.hpp"

// The rules that turn an analysis's figures into words. docs/findings.md gives their thresholds.
namespace laggard {

std::optional<Finding> find_first_death(const ProfileIndex& index, const Analysis& analysis);

struct SlowHardware {
  std::vector<Finding> findings;  ///< slow nodes, and ranks that lose their CPU to something else
  RankSet on_slow_cores;          ///< sorted; counters prove that these have no more work
};

SlowHardware find_slow_hardware(const ProfileIndex& index, const Analysis& analysis);

/// Waiting, with a cause or without. What `hardware` already accounts for is left out.
std::vector<Finding> find_imbalance(const ProfileIndex& index, const Analysis& analysis,
                                    const SlowHardware& hardware);

/// Time that is lost although no rank is late.
std::vector<Finding> find_overheads(const Analysis& analysis);

/// Functions that lose time to a flood of small one-sided accesses.
std::vector<Finding> find_tiny_accesses(const Analysis& analysis);

/// The site's time that is known not to be waiting.
double transfer_at(const SiteSummary& site);

std::vector<std::string> list_notices(const Profile& profile, const Analysis& analysis);

/// Whether the job is wrong, dead or standing still, which matters more than any cost.
bool is_alarm(const Finding& finding);

/// Needs the findings in their final order.
Verdict reach_verdict(const Analysis& analysis);

/// "rank 0 (n1)", "ranks 0-7 (n1, n2)"; without hosts where they are many or unknown.
std::string name_ranks_and_hosts(const ProfileIndex& index, const RankSet& ranks);

std::string capitalised(std::string text);

}  // namespace laggard
