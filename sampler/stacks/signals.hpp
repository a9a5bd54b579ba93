#pragma once

namespace laggard::stacks {

/// Installs the handler. The program goes on seeing, setting and getting its own.
bool take_timer_signal();

/// Samples the first fault or abort of each kind, before the program's own handler gets it.
void watch_for_crashes();

/// Gives the signal back, in a process that has no timers.
void return_timer_signal();

}  // namespace laggard::stacks
