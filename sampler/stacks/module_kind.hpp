#pragma once

#include <cstdint>
#include <string_view>

namespace laggard::stacks {

enum class ModuleKind : std::uint8_t { program, system, openmp, mpi, laggard };

constexpr std::string_view file_name_of(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  return path;
}

/// Judges by the start of the file's name. A final '.' also stands for '-', as in "libc-2.28.so".
constexpr ModuleKind kind_of_module(std::string_view path) {
  constexpr std::string_view kSystem =
      "libc. libm. libmvec. libpthread. libdl. librt. ld. linux-vdso. libstdc++. libc++. "
      "libc++abi. libgcc_s. libatomic. libgfortran. libquadmath. libflang libpgf90 libnvf. "
      "libifcore libifport. libimf. libsvml. libintlc. libirc. libjemalloc. libtcmalloc ";
  constexpr std::string_view kOpenMp = "libgomp. libomp. libiomp5. libnvomp. ";
  constexpr std::string_view kMpi =
      "libmpi. libmpi_ libmpich libmpifort libmpicxx libmpi++ libopen-pal. libopen-rte. libpmix. "
      "libmca_ mca_ liboshmem. libcaf_ libucp. libuct. libucs. libucm. libfabric. libpsm "
      "MPI.cpython MPI.openmpi MPI.mpich MPI.abi3 libdarshan. ";

  const std::string_view name = file_name_of(path);
  const auto is_among = [name](std::string_view starts) {
    while (!starts.empty()) {
      const std::string_view start(starts.data(), starts.find(' '));
      starts.remove_prefix(start.size() + 1);
      const std::string_view stem(start.data(), start.size() - 1);
      if (name.starts_with(start) || (start.back() == '.' && name.starts_with(stem) &&
                                      name.size() > stem.size() && name[stem.size()] == '-')) {
        return true;
      }
    }
    return false;
  };
  if (name.find(".so") == std::string_view::npos) {
    return ModuleKind::program;
  }
  if (name.starts_with("liblaggard")) {
    return ModuleKind::laggard;
  }
  if (is_among(kSystem)) {
    return ModuleKind::system;
  }
  if (is_among(kOpenMp)) {
    return ModuleKind::openmp;
  }
  return is_among(kMpi) ? ModuleKind::mpi : ModuleKind::program;
}

}  // namespace laggard::stacks
