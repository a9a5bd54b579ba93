#include "sampler/runtime/symbols.hpp"

#include <dlfcn.h>
#include <link.h>

#include <string>
#include <string_view>
#include <vector>

namespace laggard::runtime {
namespace {

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void* list) {
        if (library->dlpi_name[0] != '\0') {
          static_cast<std::vector<std::string>*>(list)->emplace_back(library->dlpi_name);
        }
        return 0;
      },
      &paths);
  return paths;
}

void* find_in_private_libraries(const char* name) {
  // What was loaded before the sampler may be a tool that would call the sampler again.
  Dl_info sampler{};
  dladdr(reinterpret_cast<void*>(&find_symbol), &sampler);
  bool is_past_sampler = false;
  for (const std::string& path : loaded_libraries()) {
    void* const library = is_past_sampler ? dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD) : nullptr;
    is_past_sampler = is_past_sampler || path == sampler.dli_fname;
    if (library == nullptr) {
      continue;
    }
    if (void* const address = dlsym(library, name)) {
      return address;  // The library stays open, as its addresses are kept.
    }
    dlclose(library);
  }
  return nullptr;
}

}  // namespace

void* find_symbol(const char* name) {
  // The program itself may hold the copy of a variable that everyone uses.
  const std::string_view text = name;
  const bool is_function = text.starts_with("MPI") || text.starts_with("PMPI") ||
                           text.starts_with("sh") || text == "start_pes";
  void* address = dlsym(is_function ? RTLD_NEXT : RTLD_DEFAULT, name);
  if (address == nullptr) {
    address = find_in_private_libraries(name);
  }
  dlerror();  // The program must not find the sampler's failures there.
  return address;
}

void* find_and_cache_symbol(const char* name, std::atomic<void*>& cache) {
  void* const address = find_symbol(name);
  cache.store(address, std::memory_order_relaxed);
  return address;
}

}  // namespace laggard::runtime
