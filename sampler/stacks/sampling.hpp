#pragma once

// Stack sampling inside a rank. Its interposed functions are listed in exports.txt.

#include <cstdint>

#include "sampler/stacks/stack_area.hpp"

namespace laggard::stacks {

/// What sampling asks of the MPI wrappers, about the calling thread.
struct Host {
  /// Runs in the signal handler.
  ThreadPlace (*current_place)() noexcept;
};

/// Samples all of the program's threads, present and future, at the rate and with the counters
/// that the environment names. `area` must stay mapped for the life of the process.
void start(StackArea& area, const Host& host) noexcept;

/// Ends sampling for good. In a forked child it has ended already.
void stop() noexcept;

void set_paused(bool is_paused) noexcept;

/// Threads that are started while this is set on their creator belong to MPI, and are never
/// sampled. It is for MPI_Init; in later calls the current place tells.
void set_starting_mpi(bool is_starting) noexcept;

/// Lets the agent name `address` even when the process is gone. Takes about 100 ns.
void publish_code(std::uintptr_t address) noexcept;

/// Whether `address` is in an MPI library or one of its language bindings.
bool is_mpi_code(std::uintptr_t address) noexcept;

/// The innermost return address on this thread's stack that is neither MPI's nor Laggard's, or 0.
/// Takes about 1 µs, and publishes the address.
std::uintptr_t find_program_caller() noexcept;

}  // namespace laggard::stacks
