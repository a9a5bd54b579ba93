#include "tests/support/cluster.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <stdexcept>

#include "tests/support/mpi_job.hpp"
#include "tests/support/paths.hpp"

namespace laggard::test {
namespace {

std::string cluster_tool(std::string_view name = "cluster") {
  return source_dir() / "tests/cluster" / name;
}

}  // namespace

std::optional<std::string> Cluster::why_unavailable() {
  if (geteuid() != 0) {
    return "the test cluster needs root, to make namespaces";
  }
  if (!std::filesystem::exists("/usr/sbin/slurmctld")) {
    return "the test cluster needs Slurm, which `scripts/setup tests` installs";
  }
  if (run({"unshare", "--pid", "--net", "--mount", "--time", "--fork", "true"}).status != 0) {
    return "this machine or container does not allow new namespaces";
  }
  return std::nullopt;
}

Cluster::Cluster(int nodes, const std::string& configuration)
    : server_({cluster_tool(), "serve", state_.path(), std::to_string(nodes), source_dir(),
               build_dir()},
              {.environment = {{"CLUSTER_CONF", configuration}}}) {
  if (const Outcome outcome = run({cluster_tool(), "wait", state_.path()}); outcome.status != 0) {
    throw std::runtime_error("the test cluster did not come up: " + outcome.err + server_.err());
  }
}

Cluster::~Cluster() {
  // The first process of a PID namespace ignores SIGTERM.
  server_.signal(SIGKILL);
}

Words Cluster::as(const std::string& user, const Words& command, const std::string& node) const {
  // Ranks that spin would starve the cluster's daemons, which share the cores with them.
  return join({{cluster_tool(), "run", state_.path(), "-u", user},
               node == "head" ? Words{} : Words{"-n", node},
               {"env", "--unset=OMPI_MCA_orte_tmpdir_base", "TMPDIR=/var/tmp",
                "OMPI_MCA_mpi_yield_when_idle=1", "OMPI_MCA_pml=ob1"},
               command});
}

Words srun(int nodes, int ranks, std::string_view flavour) {
  return {"srun", "-N" + std::to_string(nodes), "-n" + std::to_string(ranks),
          flavour == "mpich" ? "--mpi=pmi2" : "--mpi=pmix"};
}

Words mpirun_on(const std::string& hosts, std::string_view flavour) {
  const int ranks = 1 + static_cast<int>(std::ranges::count(hosts, ','));
  const std::string rsh = cluster_tool("rsh");
  return join({mpirun(ranks, flavour),
               flavour == "mpich"
                   ? Words{"-hosts", hosts, "-launcher", "ssh", "-launcher-exec", rsh}
                   : Words{"--host", hosts, "--mca", "plm_rsh_agent", rsh}});
}

}  // namespace laggard::test
