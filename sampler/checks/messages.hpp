#pragma once

// The dearer checks of point-to-point calls. The caller holds the tables' lock.

#include "sampler/checks/hooks.hpp"

namespace laggard::checks::inline LAGGARD_FLAVOUR {

void check_messages_before(const Call& call);
void check_messages_after(const Call& call, bool has_succeeded);

/// How many ranks a source, destination or root can name.
int count_peers(MPI_Comm communicator);

}  // namespace laggard::checks::inline LAGGARD_FLAVOUR
