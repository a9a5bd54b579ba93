#include <dlfcn.h>

#include "sampler/stacks/find_symbol.hpp"
#include "sampler/stacks/unwind/libunwind_entries.hpp"
#include "sampler/stacks/unwind/rule_finder.hpp"

namespace laggard::stacks {

bool load_unwinder() {
  if (libunwind.address_space != nullptr) {
    return true;
  }
  void* library = dlopen("libunwind-x86_64.so.8", RTLD_NOW | RTLD_LOCAL);
  decltype(&unw_create_addr_space) create_address_space = nullptr;
  decltype(&unw_set_caching_policy) set_caching_policy = nullptr;
  if (library == nullptr || !find_symbol(library, "_Ux86_64_init_remote", libunwind.init) ||
      !find_symbol(library, "_Ux86_64_step", libunwind.step) ||
      !find_symbol(library, "_Ux86_64_get_reg", libunwind.get_register) ||
      !find_symbol(library, "_Ux86_64_is_signal_frame", libunwind.is_signal_frame) ||
      !find_symbol(library, "_Ux86_64_dwarf_search_unwind_table", libunwind.search_table) ||
      !find_symbol(library, "_Ux86_64_create_addr_space", create_address_space) ||
      !find_symbol(library, "_Ux86_64_set_caching_policy", set_caching_policy)) {
    return false;
  }
  unw_accessors_t accessors = rule_finder_accessors();
  unw_addr_space_t address_space = create_address_space(&accessors, 0);
  if (address_space == nullptr) {
    return false;
  }
  // Its cache has one lock for all threads, and does not notice dlclose.
  set_caching_policy(address_space, UNW_CACHE_NONE);
  libunwind.address_space = address_space;
  return true;
}

}  // namespace laggard::stacks
