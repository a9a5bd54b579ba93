#include "agent/launch/launch_line.hpp"

#include <algorithm>
#include <fstream>
#include <set>

#include "agent/launch/launcher_names.hpp"

namespace laggard {
namespace {

using OptionNames = std::set<std::string_view>;

const OptionNames kHostLists{"H", "host", "hosts", "hostlist"};
const OptionNames kHostFiles{"f", "hostfile", "machinefile", "default-hostfile"};
const OptionNames kParameters{"mca", "gmca", "prtemca"};
const OptionNames kConnections{"prefix",         "launcher",     "launcher-exec", "bootstrap",
                               "bootstrap-exec", "launch-agent", "iface",         "localhost"};
const OptionNames kConnectionFlags{"allow-run-as-root", "noprefix"};
const OptionNames kProgramPrefixes{"chrt",    "env",    "hwloc-bind", "nice",
                                   "numactl", "stdbuf", "taskset",    "time"};
const OptionNames kContainerRuntimes{"apptainer", "singularity", "shifter",    "ch-run", "enroot",
                                     "sarus",     "podman",      "podman-hpc", "docker"};
const OptionNames kContainerOptions{"container", "container-image", "container-name"};
// Other options are skipped with whatever follows that is no program. These have values that may
// be.
const OptionNames kOtherPairs{"genv", "env"};
const OptionNames kOtherSingles{"map-by", "rank-by", "bind-to", "x", "J", "job-name", "p"};

std::string_view name_of(const Words& option) {
  const std::string_view word = option.front();
  return word.substr(std::min(word.find_first_not_of('-'), word.size()));
}

std::size_t count_values(std::string_view name) {
  if (kParameters.contains(name) || kOtherPairs.contains(name)) {
    return 2;
  }
  const bool has_one = kHostLists.contains(name) || kHostFiles.contains(name) ||
                       kConnections.contains(name) || kOtherSingles.contains(name);
  return has_one ? 1 : 0;
}

bool is_script(const std::filesystem::path& path) {
  std::ifstream file(path);
  return file.get() == '#';
}

Words hosts_in_file(const std::string& path) {
  Words hosts;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (const Words fields = split(line.substr(0, line.find('#')), " \t\r"); !fields.empty()) {
      hosts.push_back(fields.front());
    }
  }
  return hosts;
}

Words named_hosts(const LaunchLine& line, const Environment& environment) {
  Words listed;
  Words filed;
  for (const Words& option : line.options) {
    if (kHostLists.contains(name_of(option))) {
      append(listed, split(option.back(), ","));
    } else if (kHostFiles.contains(name_of(option))) {
      append(filed, hosts_in_file(option.back()));
    }
  }
  for (const char* name : {"HYDRA_HOST_FILE", "OMPI_MCA_orte_default_hostfile", "PBS_NODEFILE",
                           "LSB_DJOB_HOSTFILE", "PE_HOSTFILE"}) {
    if (filed.empty() && environment.contains(name)) {
      filed = hosts_in_file(environment.at(name));
    }
  }
  return listed.empty() ? filed : listed;
}

bool is_this_host(const std::string& host) {
  return host == "localhost" || host.starts_with("127.") ||
         host.substr(0, host.find('.')) == host_name();
}

}  // namespace

Launcher identify_launcher(const std::string& command) {
  const auto path = find_program(command);
  if (!path || !names_launcher(command) || is_script(*path)) {
    return Launcher::kNone;
  }
  if (path->stem() == "srun") {
    return Launcher::kSrun;
  }
  const std::filesystem::path real = canonical(*path);
  if (real.extension() == ".hydra") {
    return Launcher::kHydra;
  }
  return exists(real.parent_path() / "ompi_info") ? Launcher::kOpenMpi : Launcher::kOtherMpirun;
}

LaunchLine read_launch_line(Launcher launcher, const Words& words) {
  LaunchLine line{.launcher = launcher, .words = words, .program = "", .options = {}};
  bool is_in_program = false;
  for (auto word = words.begin() + (launcher == Launcher::kNone ? 0 : 1); word != words.end();) {
    Words option{*word++};
    if (is_in_program) {
      is_in_program = option.front() != ":";
      if (kProgramPrefixes.contains(line.program) && find_program(option.front())) {
        line.program = std::filesystem::path(option.front()).filename();
      }
    } else if (option.front().starts_with('-')) {
      if (const auto equals = option.front().find('='); equals != std::string::npos) {
        option = {option.front().substr(0, equals), option.front().substr(equals + 1)};
      }
      while (option.size() <= count_values(name_of(option)) && word != words.end()) {
        option.push_back(*word++);
      }
      line.options.push_back(option);
    } else if (find_program(option.front()) || find_program("./" + option.front())) {
      is_in_program = true;
      if (line.program.empty()) {
        line.program = std::filesystem::path(option.front()).filename();
      }
    }
  }
  return line;
}

bool starts_container(const LaunchLine& line) {
  return kContainerRuntimes.contains(line.program) ||
         std::ranges::any_of(line.options, [](const Words& option) {
           return kContainerOptions.contains(name_of(option));
         });
}

Words remote_hosts(const LaunchLine& line, const Environment& environment) {
  Words hosts;
  std::set<std::string> seen;
  for (const std::string& entry : named_hosts(line, environment)) {
    const std::string host = entry.substr(0, entry.find(':'));
    if (seen.insert(is_this_host(host) ? "" : host).second) {
      hosts.push_back(host);
    }
  }
  return std::ranges::all_of(hosts, is_this_host) ? Words{} : hosts;
}

Words connection_options(const LaunchLine& line) {
  Words words;
  for (const Words& option : line.options) {
    const std::string_view name = name_of(option);
    if (kConnections.contains(name) || kConnectionFlags.contains(name) ||
        (kParameters.contains(name) && option.size() == 3 && is_connection_parameter(option[1]))) {
      append(words, option);
    }
  }
  return words;
}

bool is_connection_parameter(std::string_view name) {
  const std::initializer_list<std::string_view> prefixes{"plm",
                                                         "oob",
                                                         "btl_tcp_if_",
                                                         "routed",
                                                         "orte_rsh_agent",
                                                         "orte_launch_agent",
                                                         "orte_tmpdir",
                                                         "orte_keep_fqdn"};
  return std::ranges::any_of(prefixes, [name](auto prefix) { return name.starts_with(prefix); });
}

}  // namespace laggard
