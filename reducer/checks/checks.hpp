#pragma once

// What a merged profile shows about hangs, mistakes and the shape of the communication.

#include <optional>
#include <string>
#include <vector>

#include "reducer/findings/finding.hpp"
#include "reducer/findings/profile_index.hpp"

namespace laggard {

/// Waits that are proven never to end; the finding's ranks are those that wait. It is still found
/// after the job was killed.
std::optional<Finding> find_deadlock(const Profile& profile);

/// A stall that has lasted long enough to be worth a line in the job's log.
std::optional<Finding> find_long_stall(const Profile& profile);

/// A finding as lines for the terminal, each ending in a newline.
std::string lines_of(const Finding& finding);

struct StackGroup {
  RankSet ranks;
  PathId path = 0;  ///< 0 for ranks with no sample
};

/// The main threads' latest stacks, the rarest first. Without the profile's `ranks` table, only
/// ranks that make no progress are known.
std::vector<StackGroup> current_stacks(const Profile& profile);

/// A deadlock or a stall, then mistakes, then patterns.
std::vector<Finding> find_check_findings(const ProfileIndex& index);

}  // namespace laggard
