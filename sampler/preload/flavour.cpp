#include "sampler/preload/flavour.hpp"

#include <dlfcn.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <string>

#include "sampler/runtime/rank.hpp"
#include "sampler/runtime/sites.hpp"
#include "sampler/runtime/symbols.hpp"
#include "sampler/runtime/warning.hpp"

// A build has the wrappers of those libraries that it found.
namespace laggard::mpi {
namespace openmpi {
[[gnu::weak, gnu::visibility("hidden")]] extern const void* const kWrappers[];
}
namespace mpich {
[[gnu::weak, gnu::visibility("hidden")]] extern const void* const kWrappers[];
}
}  // namespace laggard::mpi
namespace laggard::shmem {
[[gnu::weak, gnu::visibility("hidden")]] extern const void* const kWrappers[];
}

namespace laggard::preload {
namespace {

using runtime::find_symbol;

bool has_no_wrappers = false;

std::string file_that_holds(void* address) {
  Dl_info place{};
  std::array<char, PATH_MAX> path{};
  if (dladdr(address, &place) == 0 || realpath(place.dli_fname, path.data()) == nullptr) {
    return "unknown";
  }
  return path.data();
}

/// Libraries with one interface version have the same handles, constants and statuses.
bool has_version(const std::string& file, const std::string& version) {
  return file.ends_with(".so." + version) || file.find(".so." + version + ".") != std::string::npos;
}

/// The one that answers to MPI_Finalize is another tool if it is neither MPI nor the sampler.
void look_for_other_tool(const std::string& library) {
  void* const first = dlsym(RTLD_DEFAULT, "MPI_Finalize");
  const std::string file = file_that_holds(first);
  if (first != nullptr && file != library &&
      file != file_that_holds(reinterpret_cast<void*>(&wrappers_for_program)) &&
      file.find(".so") != std::string::npos) {
    runtime::note_other_tool(first);
  }
}

const void* const* pick_wrappers() {
  if (!runtime::is_requested()) {
    return nullptr;
  }
  // Tools do not replace this function, so it lies in the library itself.
  void* const function = find_symbol("PMPI_Get_library_version");
  const std::string library =
      file_that_holds(function != nullptr ? function : find_symbol("MPI_Init"));
  const void* const* wrappers = nullptr;
  if (has_version(library, "40") && find_symbol("ompi_mpi_comm_world") != nullptr) {
    wrappers = mpi::openmpi::kWrappers;
  } else if (has_version(library, "12") && function != nullptr &&
             find_symbol("ompi_mpi_comm_world") == nullptr) {
    wrappers = mpi::mpich::kWrappers;
  }
  has_no_wrappers = wrappers == nullptr;
  if (has_no_wrappers) {
    runtime::warn_once("there are no wrappers for the MPI library " + library +
                       ", so the program runs without being measured");
  } else {
    look_for_other_tool(library);
  }
  return wrappers;
}

[[gnu::destructor]] void tell_of_unseen_mpi() {
  // The library may have called the wrappers itself, so only its start shows that they were used.
  if (has_no_wrappers || runtime::has_prepared_rank() || !runtime::is_requested()) {
    return;
  }
  using Initialized = int (*)(int*);
  const auto initialized = reinterpret_cast<Initialized>(find_symbol("PMPI_Initialized"));
  if (int flag = 0; initialized != nullptr && initialized(&flag) == 0 && flag != 0) {
    runtime::warn_once(
        "the program called MPI through a handle from dlopen, where no preloaded library can "
        "see it, so it was not measured");
  }
}

}  // namespace

const void* const* wrappers_for_program() {
  static const void* const* const wrappers = pick_wrappers();
  return wrappers;
}

const void* const* shmem_wrappers_for_program() {
  static const bool is_known = has_version(file_that_holds(find_symbol("pshmem_init")), "40") &&
                               wrappers_for_program() != nullptr;
  return is_known ? shmem::kWrappers : nullptr;
}

}  // namespace laggard::preload
