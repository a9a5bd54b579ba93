#include "agent/launch/agent_command.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "agent/config/plan.hpp"
#include "agent/system/installation.hpp"

namespace laggard {
namespace {

bool belongs_to_job(std::string_view name) {
  const auto starts_with_any = [name](std::initializer_list<std::string_view> prefixes) {
    return std::ranges::any_of(prefixes, [name](auto prefix) { return name.starts_with(prefix); });
  };
  if (constexpr std::string_view kParameter = "OMPI_MCA_"; name.starts_with(kParameter)) {
    return !is_connection_parameter(name.substr(kParameter.size()));
  }
  return starts_with_any({"SLURM", "SRUN_", "SQUEUE_", "PMI_", "PMIX_", "OMPI_", "MPIEXEC_",
                          "LD_PRELOAD", "LAGGARD_RUN_"}) &&
         !starts_with_any({"SLURM_CONF", "PMIX_MCA_", "OMPI_ALLOW_RUN_AS_ROOT"});
}

bool may_use(const Plan& plan, const std::string& flavour) {
  return (plan.agent_mpi() == "auto" || plan.agent_mpi() == flavour) &&
         exists(Installation(plan.prefix()).agent(flavour));
}

Words srun_words(const slurm::Nodes& nodes, const std::string& plugin) {
  return {"srun",
          "--jobid=" + nodes.job,
          "--job-name=laggard",
          "--quiet",
          "--overlap",
          "--nodelist=" + nodes.list,
          fmt::format("--nodes={}", nodes.count),
          fmt::format("--ntasks={}", nodes.count),
          "--ntasks-per-node=1",
          "--cpus-per-task=1",
          "--mem=0",
          "--gres=none",
          "--cpu-bind=none",
          "--kill-on-bad-exit=0",
          "--wait=0",
          "--unbuffered",
          "--mpi=" + plugin};
}

Words mpirun_words(const LaunchLine& line, const Words& hosts) {
  Words words{line.words.front()};
  append(words, connection_options(line));
  const std::string list = fmt::to_string(fmt::join(hosts, ","));
  if (line.launcher == Launcher::kOpenMpi) {
    append(words, {"--host", list, "--map-by", "ppr:1:node", "--bind-to", "none", "--stdin", "all",
                   "--enable-recovery"});
  } else {
    append(words, {"-hosts", list, "-ppn", "1", "-disable-auto-cleanup"});
  }
  append(words, {"-n", std::to_string(hosts.size())});
  return words;
}

}  // namespace

Environment helper_environment(Environment environment) {
  std::erase_if(environment, [](const auto& entry) { return belongs_to_job(entry.first); });
  return environment;
}

std::optional<SlurmMpi> choose_slurm_mpi(const Plan& plan, const Environment& environment) {
  const Words plugins = slurm::mpi_plugins(environment);
  for (const SlurmMpi& usual : {SlurmMpi{"openmpi", "pmix"}, SlurmMpi{"mpich", "pmi2"}}) {
    if (!may_use(plan, usual.flavour)) {
      continue;
    }
    if (!plan.slurm_mpi().empty()) {
      return SlurmMpi{usual.flavour, plan.slurm_mpi()};
    }
    if (std::ranges::count(plugins, usual.plugin) > 0) {
      return usual;
    }
  }
  return std::nullopt;
}

Command agent_command(const Plan& plan, const Placement& placement, const LaunchLine& line,
                      const Environment& environment, bool use_mpi) {
  Command command{{}, environment};
  command.environment[kPlanVariable] = encode_plan(plan);
  std::string flavour;
  if (placement.slurm) {
    const auto mpi = use_mpi ? choose_slurm_mpi(plan, environment) : std::nullopt;
    command.words = srun_words(*placement.slurm, mpi ? mpi->plugin : "none");
    flavour = mpi ? mpi->flavour : "";
  } else if (!placement.hosts.empty() && line.launcher != Launcher::kOtherMpirun) {
    command.words = mpirun_words(line, placement.hosts);
    const std::string own = flavour_of(line.launcher);
    flavour = use_mpi && may_use(plan, own) ? own : "";
    if (line.launcher == Launcher::kOpenMpi) {
      export_through_open_mpi(command, {kPlanVariable});
    }
  }
  command.words.push_back(Installation(plan.prefix()).agent(flavour));
  return command;
}

}  // namespace laggard
