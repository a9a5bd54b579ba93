#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace laggard {

/// Set for a script, to the path of the command that is to run each launcher in it.
inline constexpr const char* kCommandVariable = "LAGGARD_RUN_COMMAND";

inline constexpr const char* kScriptJobCommand = "run-job-of-script";

/// Whether the path is that of a program that starts ranks, such as "/usr/bin/mpirun.mpich".
constexpr bool names_launcher(std::string_view path) {
  constexpr std::array<std::string_view, 7> kNames{"srun",    "mpirun", "mpiexec", "orterun",
                                                   "prterun", "oshrun", "shmemrun"};
  path.remove_prefix(path.rfind('/') + 1);
  path.remove_suffix(path.size() - std::min(path.size(), path.find('.')));
  return std::ranges::find(kNames, path) != kNames.end();
}

}  // namespace laggard
