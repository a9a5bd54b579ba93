#include <string>

#include "tests/integration/checks/reported.hpp"
#include "tests/support/cluster.hpp"
#include "tests/support/mpi_job.hpp"

namespace laggard::test {
namespace {

using testing::ContainsRegex;

// Ranks are dealt to the nodes in turn, so the two of each pair are on different nodes.
void expect_each_deadlock_across_nodes(const std::string& flavour) {
  const Cluster cluster(4);
  const std::filesystem::path result = cluster.home() / "result";
  const Words job = join(
      {srun(4, 12, flavour),
       {"--distribution=cyclic", program("hangs", flavour), "gate"},
       {"receive_cycle", "send_cycle", "wildcard", "wait_any", "two_roots", "finalised_partner"}});
  BackgroundCommand command(
      cluster.as_user(laggard_run(result, job, {"--fan-out", "2", "--interval", "0.5"})));
  const std::string text = await_finding(result, "^error deadlock 0-10:");
  for (const char* pattern :
       {"Rank 0 waits in MPI_Recv in receive_cycle .hangs.c:[0-9]+. for a message from rank 1",
        "Rank 3 waits in MPI_Send [^\n]* for rank 2 to receive",
        "Rank 5 waits in MPI_Recv [^\n]* from any rank", "Rank 7 waits in MPI_Waitany",
        "Rank 9 waits in MPI_Bcast [^\n]* The members disagree on it",
        "Rank 11 has entered MPI_Finalize"}) {
    EXPECT_THAT(text, ContainsRegex(pattern)) << command.err();
  }
  EXPECT_THAT(findings_in(json_report(result)), has_finding("^error collective_mismatch 8-9:"));
}

// Unlike mpirun, srun lets the other ranks go on when one ends early.
void expect_dead_partner_to_end_the_job(const std::string& flavour) {
  const Cluster cluster(2);
  const std::filesystem::path result = cluster.home() / "result";
  const Words job =
      join({srun(2, 2, flavour), {program("hangs", flavour), "gate", "dead_partner"}});
  const Outcome outcome =
      run(cluster.as_user(laggard_run(result, job, {"--kill-on-deadlock", "--interval", "0.5"})));
  EXPECT_EQ(outcome.status, 35) << outcome;
  EXPECT_THAT(findings_in(json_report(result)),
              has_finding("^error deadlock 0:.*Rank 1 has ended without MPI_Finalize"));
}

TEST(DeadlocksOnTheCluster, AreProvenAcrossNodes) {
  LAGGARD_SKIP_WITHOUT_CLUSTER();
  on_each_library([](const std::string& flavour) {
    auto killed = std::async(std::launch::async, expect_dead_partner_to_end_the_job, flavour);
    expect_each_deadlock_across_nodes(flavour);
    killed.get();
  });
}

}  // namespace
}  // namespace laggard::test
