#pragma once

#include <libunwind.h>

namespace laggard::stacks {

/// libunwind's interface for other processes. Its local one takes the loader's lock, keeps a pipe
/// open, and follows wrong unwind data into a crash.
struct LibunwindEntries {
  decltype(&unw_init_remote) init;
  decltype(&unw_step) step;
  decltype(&unw_get_reg) get_register;
  decltype(&unw_is_signal_frame) is_signal_frame;
  int (*search_table)(unw_addr_space_t, unw_word_t, unw_dyn_info_t*, unw_proc_info_t*, int, void*);
  unw_addr_space_t address_space;  ///< null until all is loaded
};

extern LibunwindEntries libunwind;

unw_accessors_t rule_finder_accessors();

}  // namespace laggard::stacks
