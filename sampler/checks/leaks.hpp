#pragma once

#include "sampler/checks/hooks.hpp"

namespace laggard::checks::inline LAGGARD_FLAVOUR {

/// Remembers the object that a successful call made, if it made one that must be freed.
void note_new_object(const Call& call);

void report_leaks();

}  // namespace laggard::checks::inline LAGGARD_FLAVOUR
