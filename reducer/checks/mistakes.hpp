#pragma once

#include <vector>

#include "reducer/findings/finding.hpp"
#include "reducer/model/profile.pb.h"

namespace laggard {

/// The gravest way in which the members of a collective differ.
enum class Disagreement { kNone, kEarlier, kType, kOperation, kSize, kRoot, kCall };
Disagreement disagreement_in(const CollectiveEvidence& collective);

std::vector<Finding> find_mistakes(const Profile& profile);

}  // namespace laggard
