#pragma once

#include <vector>

#include "reducer/model/observation.hpp"
#include "sampler/stacks/stack_area.hpp"

namespace laggard {

/// Appends a notice for each trouble that the sampler has reported.
void add_trouble_notices(const stacks::RankArea& area, std::vector<RankNotice>& notices);

}  // namespace laggard
