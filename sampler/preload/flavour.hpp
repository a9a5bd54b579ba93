#pragma once

namespace laggard::preload {

/// The wrappers for the MPI library that the program has loaded, in the order of calls.table. Null
/// if there are none, or if the process is not to be measured.
const void* const* wrappers_for_program();

/// The same for OpenSHMEM, in the order of its exports. Null unless the library is Open MPI's.
const void* const* shmem_wrappers_for_program();

}  // namespace laggard::preload
