#pragma once

#include <span>

#include "reducer/model/profile.pb.h"

namespace laggard {

/// Merges profiles of disjoint sets of ranks. Within the tables' limits, the result does not depend
/// on order or grouping. Rows come out sorted by key, so `ranks` are in order.
Profile merge_profiles(std::span<const Profile> profiles);

}  // namespace laggard
