// Each scenario of a program of known answer is a region, so one run shows them all.

#include <gmock/gmock.h>

#include <map>

#include "tests/integration/one_sided/known_run.hpp"
#include "tests/support/cluster.hpp"

namespace laggard::test {
namespace {

using nlohmann::json;
using testing::Contains;
using testing::HasSubstr;

using WaitKinds = std::map<std::string, std::string>;

Words scenarios_of(const WaitKinds& kinds) {
  Words words{"0.4", "sleep"};
  for (const auto& [scenario, kind] : kinds) {
    words.push_back(scenario);
  }
  return words;
}

/// A loaded machine stretches the waits, but the program's own clock sees that too.
void expect_waits(const ProfiledRun& run, const WaitKinds& kinds) {
  for (const auto& [scenario, kind] : kinds) {
    const double truth = own_waiting(run, scenario);
    const json region = region_named(run, scenario);
    ASSERT_FALSE(region.is_null()) << scenario;
    EXPECT_NEAR(region["wait_seconds"].value(kind, 0.0), truth, 0.6 * truth) << scenario << region;
  }
  EXPECT_GT(run.report["ranks"][0]["caused_wait_seconds"],
            0.3 * run.report["ranks"][1]["mpi_seconds"].get<double>());
  EXPECT_THAT(column(run.report["causes"], "function"), Contains("extra_work"));
  EXPECT_THAT(column(run.report["findings"], "severity"), testing::Not(Contains("error")));
}

json site_of(const ProfiledRun& run, const std::string& call, const std::string& function) {
  for (const json& site : run.report["sites"]) {
    if (site["call"] == call && site["function"].dump().find(function) != std::string::npos) {
      return site;
    }
  }
  ADD_FAILURE() << "no site of " << call << " in " << function << ": " << run.report["sites"];
  return {{"bytes", 0}, {"count", 0}};
}

double bytes_with(const json& partners, int rank) {
  for (const json& partner : partners) {
    if (partner["rank"] == rank) {
      return partner["bytes"];
    }
  }
  return 0;
}

/// For 5 steps of "traffic" and of "flood" on 3 ranks.
void expect_traffic_and_flood(const ProfiledRun& run, const std::string& put,
                              const std::string& get, int flood_puts) {
  ASSERT_EQ(run.outcome.status, 0) << run.outcome;
  EXPECT_EQ(site_of(run, put, "traffic")["bytes"], 3 * 5 * 800);
  EXPECT_EQ(site_of(run, get, "traffic")["bytes"], 3 * 5 * 2400);
  const json& rank = run.report["ranks"][1];
  // OpenCoarrays adds a word of its own, to tell that the image has stopped.
  EXPECT_NEAR(bytes_with(rank["sent_to"], 2), 5 * (800 + 8 * flood_puts), 4);
  EXPECT_EQ(bytes_with(rank["got_from"], 0), 5 * 2400);
  EXPECT_EQ(bytes_with(rank["got_from"], 2), 0);
}

const Words kTraffic{"0.11", "sleep", "traffic", "flood"};

class Rma : public testing::TestWithParam<std::string> {};

TEST_P(Rma, NamesEachWaitAndItsCulprit) {
  const WaitKinds kinds{{"fence", "wait_at_fence"},        {"release", "wait_at_window"},
                        {"late_post", "late_post"},        {"early_wait", "early_wait"},
                        {"lock", "lock_contention"},       {"progress", "wait_for_progress"},
                        {"flush_all", "wait_for_progress"}};
  const CommandOptions in_software{.environment = {{"OMPI_MCA_osc", "pt2pt"},
                                                   {"MPIR_CVAR_NOLOCAL", "1"},
                                                   {"UCX_TLS", "sm,self"}}};
  const ProfiledRun run =
      profile(join({mpirun(2, GetParam()), {program("rma", GetParam())}, scenarios_of(kinds)}), {},
              in_software);
  ASSERT_EQ(run.outcome.status, 0) << run.outcome;
  expect_waits(run, kinds);
}

INSTANTIATE_TEST_SUITE_P(, Rma, testing::ValuesIn(flavours()),
                         [](const auto& flavour) { return flavour.param; });

TEST(RmaTraffic, IsCountedByTargetAndSite) {
  expect_traffic_and_flood(profile(join({mpirun(3), {program("rma")}, kTraffic})), "MPI_Put",
                           "MPI_Get", 20000);
}

// The holder, the waiter and the lock's target are on three nodes.
TEST(RmaOnCluster, FindsHoldersAndTargetsOnOtherNodes) {
  LAGGARD_SKIP_WITHOUT_CLUSTER();
  const Cluster cluster(3);
  const WaitKinds kinds{{"lock", "lock_contention"}, {"progress", "wait_for_progress"}};
  const Words variables{"env", "OMPI_MCA_osc=pt2pt", "OMPI_MCA_pml=ob1",
                        "OMPI_MCA_mpi_yield_when_idle=1"};
  ProfiledRun known;
  known.result = cluster.home() / "result";
  const Words job = join({srun(3, 3), {program("rma"), "0.8", "sleep", "lock", "progress"}});
  known.outcome = run(cluster.as_user(join({variables, laggard_run(known.result, job)})));
  ASSERT_EQ(known.outcome.status, 0) << known.outcome;
  known.report = json_report(known.result);
  expect_waits(known, kinds);
}

class Shmem : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(program("shmem"))) {
      GTEST_SKIP() << "this Open MPI has no OpenSHMEM";
    }
  }

  static ProfiledRun profile_shmem(int pes, const Words& arguments) {
    Words launcher = mpirun(pes);
    launcher[0] = "oshrun";
    return profile(join({launcher, {"--mca", "osc", "^rdma", program("shmem")}, arguments}), {},
                   {.environment = {{"UCX_TLS", "sm,self"}}});
  }
};

TEST_F(Shmem, NamesEachWaitAndItsCulprit) {
  const WaitKinds kinds{{"barrier", "wait_at_barrier"},  {"reduce", "wait_at_nxn"},
                        {"broadcast", "late_broadcast"}, {"allocate", "wait_at_window"},
                        {"lock", "lock_contention"},     {"wait_until", "wait_for_value"}};
  const ProfiledRun run = profile_shmem(2, scenarios_of(kinds));
  ASSERT_EQ(run.outcome.status, 0) << run.outcome;
  EXPECT_EQ(run.report["job"]["state"], "completed");
  expect_waits(run, kinds);
}

TEST_F(Shmem, CountsTrafficByTargetAndSite) {
  expect_traffic_and_flood(profile_shmem(3, kTraffic), "shmem_long_put", "shmem_ctx_get64", 100000);
}

class Coarrays : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(program("coarrays"))) {
      GTEST_SKIP() << "OpenCoarrays is not installed";
    }
  }

  static ProfiledRun profile_coarrays(int images, const Words& arguments) {
    return profile(join({{"cafrun", "-n", std::to_string(images), program("coarrays")}, arguments}),
                   {},
                   {.environment = {{"OMPI_ALLOW_RUN_AS_ROOT", "1"},
                                    {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
                                    {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
                                    {"OMPI_MCA_hwloc_base_binding_policy", "none"},
                                    {"OMPI_MCA_mpi_yield_when_idle", "1"},
                                    {"OMPI_MCA_pml", "ob1"}}});
  }
};

TEST_F(Coarrays, NameEachWaitAndItsCulprit) {
  const WaitKinds kinds{{"sync_all", "wait_at_barrier"},
                        {"sync_images", "late_sender"},
                        {"co_sum", "wait_at_nxn"},
                        {"lock", "lock_contention"},
                        {"event", "wait_for_value"}};
  const ProfiledRun run = profile_coarrays(2, scenarios_of(kinds));
  ASSERT_EQ(run.outcome.status, 0) << run.outcome;
  expect_waits(run, kinds);
  EXPECT_EQ(site_of(run, "MPI_Barrier", "meet_all")["count"], 2 * 20);
  EXPECT_EQ(site_of(run, "caf_event_wait", "signal_all")["count"], 20);
  EXPECT_EQ(region_named(run, "event > time step")["visits"], 2 * 20);
}

TEST_F(Coarrays, CountTrafficByTargetAndSite) {
  expect_traffic_and_flood(profile_coarrays(3, kTraffic), "MPI_Put", "MPI_Get", 20000);
}

TEST_F(Coarrays, ElementByElementAssignmentIsAFinding) {
  const ProfiledRun run = profile_coarrays(2, {"1", "sleep", "flood"});
  ASSERT_EQ(run.outcome.status, 0) << run.outcome;
  EXPECT_THAT(column(run.report["findings"], "message"),
              Contains(HasSubstr("flood makes 2.0M remote accesses of about 8 B each")));
}

}  // namespace
}  // namespace laggard::test
