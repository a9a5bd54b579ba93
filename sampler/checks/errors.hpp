#pragma once

// MPI aborts inside a call that it rejects, before a wrapper could note the call. So the fatal
// handler gives way to one that returns, and the wrapper aborts after it has made its note.

#include "sampler/checks/hooks.hpp"

namespace laggard::checks::inline LAGGARD_FLAVOUR {

void catch_fatal_errors();
void catch_fatal_errors_of(MPI_Win window);

/// Does not return if the error was fatal.
void note_error(const Call& call, int result);

/// Ends the job for a fatal error that no wrapper saw, as it came from a callback of the program.
void abort_if_overdue();

}  // namespace laggard::checks::inline LAGGARD_FLAVOUR
