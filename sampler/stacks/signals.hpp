#pragma once

namespace laggard::stacks {

/// Installs the handler. The program goes on seeing, setting and getting its own.
bool take_timer_signal();

/// Gives the signal back, in a process that has no timers.
void return_timer_signal();

}  // namespace laggard::stacks
