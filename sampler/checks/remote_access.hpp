#pragma once

#include "sampler/checks/hooks.hpp"

namespace laggard::checks::inline LAGGARD_FLAVOUR {

/// The dearer checks of a put's, get's or accumulate's arguments; other calls pass.
void check_remote_access(const Call& call);

}  // namespace laggard::checks::inline LAGGARD_FLAVOUR
