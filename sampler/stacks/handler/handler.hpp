#pragma once

// Everything in this folder may run in a signal handler. A test lists what it may import.

#include <csignal>

namespace laggard::stacks {

/// Takes a sample, or passes on to the program a signal that is not from our timers.
void handle_timer_signal(int signal, siginfo_t* info, void* context);

/// Samples the code that crashed, then gives the signal back for good and raises it again.
void handle_crash_signal(int signal, siginfo_t* info, void* context);

bool is_from_our_timer(const siginfo_t& info);

/// Whether the program has a handler of its own for the timer's signal.
bool program_handles_signal();

}  // namespace laggard::stacks
