#pragma once

// Include this instead of <mpi.h>. The sampler is not linked to MPI, so it finds MPI's functions
// and predefined handles at run time. Code that includes it is compiled once for each MPI library,
// and must keep its names in `inline namespace LAGGARD_FLAVOUR`.

#include <mpi.h>

#include "sampler/runtime/symbols.hpp"

/// The library's own function, past the wrappers: LAGGARD_REAL(PMPI_Comm_size)(comm, &size).
#define LAGGARD_REAL(function) (reinterpret_cast<decltype(&(function))>(LAGGARD_SYMBOL(function)))

#ifdef OPEN_MPI
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) (static_cast<type>(LAGGARD_SYMBOL(global)))

#if MPI_VERSION < 4
// Open MPI 5 has sessions, and runs with wrappers that were built for Open MPI 4.
using MPI_Session = struct ompi_instance_t*;
extern "C" int PMPI_Group_from_session_pset(MPI_Session session, const char* name,
                                            MPI_Group* group);
#endif
#endif
