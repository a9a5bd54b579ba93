#pragma once

#include "sampler/checks/hooks.hpp"

namespace laggard::checks::inline LAGGARD_FLAVOUR {

/// The dearer checks of a regular collective's own arguments; other calls pass. The caller holds
/// the tables' lock.
void check_collective(const Call& call);

}  // namespace laggard::checks::inline LAGGARD_FLAVOUR
