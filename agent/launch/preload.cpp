#include "agent/launch/preload.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <stdexcept>

#include "agent/config/plan.hpp"
#include "agent/launch/launcher_names.hpp"
#include "agent/system/installation.hpp"
#include "agent/system/process.hpp"
#include "sampler/segment/environment.hpp"

namespace laggard {
namespace {

constexpr const char* kPreload = "LD_PRELOAD";
constexpr std::string_view kPreloadAssignment = "LD_PRELOAD=";

void add_library(std::string& list, const std::filesystem::path& library) {
  if (!exists(library)) {
    throw std::runtime_error("the installation lacks " + library.string());
  }
  if (!can_be_preloaded(library)) {
    throw std::runtime_error("LD_PRELOAD cannot hold a path with a space or a colon: " +
                             library.string());
  }
  list = library.string() + (list.empty() ? "" : ":") + list;
}

void add_library_to_assignment(std::string& assignment, const std::filesystem::path& library) {
  std::string list = assignment.substr(kPreloadAssignment.size());
  add_library(list, library);
  assignment = std::string(kPreloadAssignment) + list;
}

// A preload that the launcher is told to set would replace the inherited one.
void extend_preloads_in_options(Words& words, const std::filesystem::path& sampler) {
  const auto sets_variable = [](const std::string& word) {
    return word == "-x" || word == "-genv" || word == "-env" || word == "env";
  };
  for (std::size_t index = 1; index < words.size(); ++index) {
    if (!sets_variable(words[index - 1])) {
      continue;
    }
    if (words[index].starts_with(kPreloadAssignment)) {
      add_library_to_assignment(words[index], sampler);
    } else if (words[index] == kPreload && words[index - 1] != "-x" && index + 1 < words.size()) {
      add_library(words[index + 1], sampler);
    }
  }
}

std::string extended_export_list(const std::string& list, const Words& names,
                                 const std::filesystem::path& sampler) {
  Words items = split(list, ",");
  std::erase(items, "NONE");
  const bool has_all = std::ranges::count(items, "ALL") > 0;
  const auto preload = std::ranges::find_if(items, [](const std::string& item) {
    return item == kPreload || item.starts_with(kPreloadAssignment);
  });
  if (preload == items.end() && !has_all) {
    items.push_back(std::string(kPreloadAssignment) + sampler.string());
  } else if (preload != items.end() && *preload != kPreload) {
    add_library_to_assignment(*preload, sampler);
  }
  if (!has_all) {
    append(items, names);
  }
  return fmt::to_string(fmt::join(items, ","));
}

void export_through_srun(Command& command, const LaunchLine& line, const Words& names,
                         const std::filesystem::path& sampler) {
  const auto extend = [&](const std::string& list) {
    return extended_export_list(list, names, sampler);
  };
  for (const char* name : {"SLURM_EXPORT_ENV", "SRUN_EXPORT_ENV"}) {
    if (command.environment.contains(name)) {
      command.environment[name] = extend(command.environment[name]);
    }
  }
  if (std::ranges::none_of(line.options, [](const Words& o) { return o.front() == "--export"; })) {
    return;
  }
  constexpr std::string_view kJoined = "--export=";
  for (auto word = command.words.begin(); word + 1 != command.words.end(); ++word) {
    if (*word == "--export") {
      word[1] = extend(word[1]);
      return;
    }
    if (word->starts_with(kJoined)) {
      *word = std::string(kJoined) + extend(word->substr(kJoined.size()));
      return;
    }
  }
}

// The list may come from any of Open MPI's parameter files.
std::string configured_export_list(const Command& command) {
  const std::filesystem::path folder = canonical(*find_program(command.words[0])).parent_path();
  const auto parameters =
      capture({folder / "ompi_info", "--param", "mca", "base", "--level", "9", "--parsable"},
              without_laggard(command.environment), std::chrono::seconds(30));
  if (!parameters) {
    throw std::runtime_error("ompi_info does not say how mpirun passes on variables");
  }
  constexpr std::string_view kValue = "mca:mca:base:param:mca_base_env_list:value:";
  for (const std::string& line : split(*parameters, "\n")) {
    if (line.starts_with(kValue)) {
      std::string list = line.substr(kValue.size());
      return list.starts_with('"') ? list.substr(1, list.size() - 2) : list;
    }
  }
  return "";
}

}  // namespace

bool can_be_preloaded(const std::filesystem::path& library) {
  return library.string().find_first_of(" :") == std::string::npos;
}

Environment without_laggard(Environment environment) {
  std::erase_if(environment,
                [](const auto& entry) { return entry.first.starts_with("LAGGARD_RUN_"); });
  const auto preload = environment.find(kPreload);
  if (preload == environment.end()) {
    return environment;
  }
  Words libraries = split(preload->second, ": ");
  const auto is_ours = [](const std::string& library) {
    return std::filesystem::path(library).filename().string().starts_with("liblaggard");
  };
  if (std::erase_if(libraries, is_ours) > 0) {
    preload->second = fmt::to_string(fmt::join(libraries, ":"));
    if (libraries.empty()) {
      environment.erase(preload);
    }
  }
  return environment;
}

Command with_sampler(const LaunchLine& line, const Plan& plan, const Environment& environment) {
  const Installation installation(plan.prefix());
  const Environment instructions{
      {environment::kRun, plan.run_id()},
      {environment::kOutput, plan.totals_folder()},
      {environment::kSampleRate, fmt::to_string(plan.job().sample_rate_hz())},
      {environment::kCounters, fmt::to_string(fmt::join(plan.job().counters(), ","))},
      {environment::kRankProgram, plan.rank_program()},
      {environment::kCheck, plan.check() ? "1" : "0"}};
  Command command{line.words, environment};
  Words names;
  for (const auto& [name, value] : instructions) {
    command.environment[name] = value;
    names.push_back(name);
  }
  add_library(command.environment[kPreload], installation.sampler());

  if (line.launcher != Launcher::kNone) {
    extend_preloads_in_options(command.words, installation.sampler());
  }
  // Hydra passes on everything, and so does Open MPI through Slurm.
  if (line.launcher == Launcher::kSrun) {
    export_through_srun(command, line, names, installation.sampler());
  } else if (line.launcher == Launcher::kOpenMpi && !remote_hosts(line, environment).empty()) {
    names.emplace_back(kPreload);
    export_through_open_mpi(command, names);
  }
  return command;
}

void add_interceptor(Command& command, const Plan& plan) {
  const Installation installation(plan.prefix());
  add_library(command.environment[kPreload], installation.interceptor());
  command.environment[kCommandVariable] = installation.command();
  command.environment[kPlanVariable] = encode_plan(plan);
}

// mpirun aborts if it is given both -x and a list, so this follows whichever the user has.
void export_through_open_mpi(Command& command, const Words& names) {
  const std::string addition = fmt::format(";{}", fmt::join(names, ";"));
  if (const auto given = std::ranges::find(command.words, "mca_base_env_list");
      command.words.end() - given > 1) {
    given[1] += addition;
    return;
  }
  if (const std::string list = configured_export_list(command); !list.empty()) {
    command.environment["OMPI_MCA_mca_base_env_list"] = list + addition;
    return;
  }
  Words words;
  for (const std::string& word : command.words) {
    words.push_back(word);
    if (words.size() == 1 || word == ":") {
      for (const std::string& name : names) {
        append(words, {"-x", name});
      }
    }
  }
  command.words = words;
}

}  // namespace laggard
