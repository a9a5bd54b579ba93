#pragma once

#include <string>
#include <vector>

#include "agent/system/environment.hpp"

namespace laggard {

enum class Launcher {
  kNone,  ///< a script, or the program itself
  kSrun,
  kOpenMpi,
  kHydra,
  kOtherMpirun,
};

/// What Laggard needs to know about the user's command.
struct LaunchLine {
  Launcher launcher = Launcher::kNone;
  Words words;
  std::string program;  ///< its file name
  /// An mpirun's options that say which hosts there are, and how to reach them.
  std::vector<Words> options;
};

Launcher identify_launcher(const std::string& command);

/// The MPI library that kOpenMpi or kHydra belongs to.
inline std::string flavour_of(Launcher launcher) {
  return launcher == Launcher::kOpenMpi ? "openmpi" : "mpich";
}

LaunchLine read_launch_line(Launcher launcher, const Words& words);

/// Whether the ranks are started through a container runtime.
bool starts_container(const LaunchLine& line);

/// The hosts that an mpirun is given by options or by a scheduler other than Slurm, each once.
/// Empty if there is none but this one.
Words remote_hosts(const LaunchLine& line, const Environment& environment);

/// The options that a second mpirun needs to reach the same hosts.
Words connection_options(const LaunchLine& line);

/// Whether an Open MPI parameter is about reaching hosts, as opposed to tuning the job.
bool is_connection_parameter(std::string_view name);

}  // namespace laggard
