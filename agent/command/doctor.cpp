#include "agent/command/doctor.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "agent/config/counters.hpp"
#include "agent/launch/agent_command.hpp"
#include "agent/launch/launch_line.hpp"
#include "agent/system/installation.hpp"
#include "agent/system/process.hpp"
#include "agent/system/segments.hpp"
#include "exporters/common/escape.hpp"

namespace laggard {
namespace {

constexpr std::uint64_t kMegabytesPerRank = 8;

class Diagnosis {
 public:
  static void fine(std::string_view topic, std::string_view fact) { print("ok", topic, fact); }

  static void warn(std::string_view topic, std::string_view fact, std::string_view remedy) {
    print("warning", topic, fact);
    print("", "", remedy);
  }

  void fail(std::string_view topic, std::string_view fact, std::string_view remedy) {
    print("problem", topic, fact);
    print("", "", remedy);
    has_problem_ = true;
  }

  [[nodiscard]] bool has_problem() const { return has_problem_; }

 private:
  static void print(std::string_view grade, std::string_view topic, std::string_view text) {
    fmt::print("{:<8} {:<14} {}\n", grade, topic, printable(text));
  }

  bool has_problem_ = false;
};

std::string first_word_in(const char* path) {
  std::string word;
  std::ifstream(path) >> word;
  return word;
}

// Empty if the dynamic loader finds all that the program needs.
std::string why_not_loadable(const std::filesystem::path& program) {
  Environment environment = helper_environment(current_environment());
  environment["LD_TRACE_LOADED_OBJECTS"] = "1";
  const auto libraries = capture({program}, environment);
  if (!libraries) {
    return program.string() + " is missing, or does not start";
  }
  for (const std::string& line : split(*libraries, "\t\n")) {
    if (line.ends_with("not found")) {
      return fmt::format("{} needs {}", program.filename().string(), split(line, " ").front());
    }
  }
  return "";
}

void examine_installation(Diagnosis& diagnosis, const Installation& installation) {
  const char* const remedy = "Install Laggard again, or load the modules that it was built with.";
  if (!exists(installation.sampler())) {
    diagnosis.fail("installation", installation.sampler().string() + " is missing", remedy);
  } else if (const std::string why = why_not_loadable(installation.agent()); !why.empty()) {
    diagnosis.fail("installation", why, remedy);
  } else if (!can_be_preloaded(installation.sampler())) {
    diagnosis.fail("installation", "LD_PRELOAD cannot hold a path with a space or a colon",
                   "Move " + installation.prefix().string() + " to another path.");
  } else {
    Diagnosis::fine("installation", installation.prefix().string());
  }
}

void examine_mpi(Diagnosis& diagnosis, const Installation& installation) {
  for (const std::string flavour : {"openmpi", "mpich"}) {
    if (!exists(installation.agent(flavour))) {
      continue;
    }
    if (const std::string why = why_not_loadable(installation.agent(flavour)); why.empty()) {
      Diagnosis::fine("MPI", "built for " + flavour + ", whose library is here");
    } else {
      Diagnosis::warn("MPI", why, "Load that MPI's module, or choose the other with --agent-mpi.");
    }
  }
  const auto mpiexec = find_program("mpiexec");
  const Launcher launcher = identify_launcher("mpiexec");
  if (!mpiexec) {
    Diagnosis::warn("MPI", "there is no mpiexec on the PATH",
                    "Load your MPI's module, unless you start jobs with srun.");
  } else if (launcher != Launcher::kOpenMpi && launcher != Launcher::kHydra) {
    Diagnosis::warn("MPI", mpiexec->string() + " is neither Open MPI's nor MPICH's",
                    "For jobs on several nodes, start them with srun.");
  } else if (const std::string flavour = flavour_of(launcher);
             !exists(installation.agent(flavour))) {
    diagnosis.fail(
        "MPI",
        fmt::format("{} is {}'s, which this Laggard was not built for", mpiexec->string(), flavour),
        "Build Laggard with that MPI's module loaded.");
  } else {
    Diagnosis::fine("MPI", fmt::format("{} is {}'s", mpiexec->string(), flavour));
  }
}

void examine_slurm(const Plan& plan) {
  const Environment environment = helper_environment(current_environment());
  if (!find_program("srun")) {
    Diagnosis::fine("Slurm", "not installed");
    return;
  }
  const Words plugins = slurm::mpi_plugins(environment);
  const auto mpi = choose_slurm_mpi(plan, environment);
  if (plugins.empty()) {
    Diagnosis::warn("Slurm", "srun is installed, but does not answer",
                    "If you use Slurm, run this on one of the cluster's nodes.");
  } else if (mpi && std::ranges::count(plugins, mpi->plugin) > 0) {
    Diagnosis::fine("Slurm", fmt::format("agents use {} with --mpi={}", mpi->flavour, mpi->plugin));
  } else {
    Diagnosis::warn("Slurm", "no plugin starts the agents' MPI, so waits between nodes go unseen",
                    "Open MPI needs pmix, and MPICH pmi2; --slurm-mpi names another of "
                    "`srun --mpi=list`.");
  }
}

void examine_counters(const Plan& plan) {
  const std::string paranoia = first_word_in("/proc/sys/kernel/perf_event_paranoid");
  Words unavailable;
  std::string reason;
  for (const std::string& name : plan.job().counters()) {
    if (const auto why = why_not_countable(name)) {
      unavailable.push_back(name);
      reason = *why;
    } else {
      Diagnosis::fine("counters", name + " counts");
    }
  }
  if (!unavailable.empty()) {
    Diagnosis::warn(
        "counters", fmt::format("{}: {}", fmt::join(unavailable, ", "), reason),
        std::atoi(paranoia.c_str()) > 2
            ? "Ask for kernel.perf_event_paranoid to be 2 or less."
            : "Virtual machines often have none. All else works; --counters picks others.");
  }
}

void examine_clock() {
  std::ifstream processors("/proc/cpuinfo");
  std::string line;
  while (std::getline(processors, line) && !line.starts_with("flags")) {
  }
  const Words flags = split(line, " ");
  const std::string source =
      first_word_in("/sys/devices/system/clocksource/clocksource0/current_clocksource");
  if (std::ranges::count(flags, "constant_tsc") > 0 &&
      std::ranges::count(flags, "nonstop_tsc") > 0 && source != "hpet" && source != "acpi_pm") {
    Diagnosis::fine("clock", "the time-stamp counter runs at a constant rate");
  } else {
    Diagnosis::warn("clock", "the time-stamp counter may be unsteady, and times then wrong",
                    "See `dmesg | grep -i tsc`; a virtual machine needs the feature invtsc.");
  }
}

void examine_shared_memory(Diagnosis& diagnosis) {
  struct statvfs space {};
  if (statvfs(kSharedMemoryFolder, &space) != 0 || access(kSharedMemoryFolder, W_OK) != 0) {
    diagnosis.fail("shared memory", "/dev/shm cannot be written", "Mount a tmpfs there.");
    return;
  }
  const std::uint64_t free_megabytes = space.f_bavail * space.f_frsize >> 20;
  const std::uint64_t ranks = free_megabytes / kMegabytesPerRank;
  const std::string fact =
      fmt::format("{} MB free in /dev/shm, enough for about {} ranks", free_megabytes, ranks);
  const char* const remedy = "Delete what earlier jobs left there, or mount it larger.";
  if (ranks == 0) {
    diagnosis.fail("shared memory", fact, remedy);
  } else if (ranks < static_cast<std::uint64_t>(sysconf(_SC_NPROCESSORS_ONLN))) {
    Diagnosis::warn("shared memory", fact, remedy);
  } else {
    Diagnosis::fine("shared memory", fact);
  }
}

void examine_tracing() {
  if (std::atoi(first_word_in("/proc/sys/kernel/yama/ptrace_scope").c_str()) == 0) {
    Diagnosis::fine("blocked time", "agents may read the stacks of blocked threads");
  } else {
    Diagnosis::warn("blocked time", "Yama may keep agents from reading blocked threads' stacks",
                    "Ask for kernel.yama.ptrace_scope to be 0.");
  }
}

}  // namespace

int run_doctor(const std::function<Plan()>& read_settings) {
  Diagnosis diagnosis;
  const Installation installation = Installation::of_this_command();
  examine_installation(diagnosis, installation);
  examine_mpi(diagnosis, installation);
  examine_clock();
  examine_shared_memory(diagnosis);
  examine_tracing();
  try {
    const Plan plan = read_settings();
    Diagnosis::fine("configuration", "all settings are valid");
    examine_slurm(plan);
    examine_counters(plan);
  } catch (const std::runtime_error& error) {
    diagnosis.fail("configuration", error.what(),
                   "Correct it, and run this again for the other checks.");
  }
  return diagnosis.has_problem() ? 1 : 0;
}

}  // namespace laggard
