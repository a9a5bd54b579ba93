#pragma once

namespace laggard::preload {

/// The wrappers for the MPI library that the program has loaded, in the order of calls.table. Null
/// if there are none, or if the process is not to be measured.
const void* const* wrappers_for_program();

}  // namespace laggard::preload
