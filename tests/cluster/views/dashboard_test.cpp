#include <gmock/gmock.h>

#include "tests/monitoring/monitoring.hpp"
#include "tests/support/cluster.hpp"
#include "tests/support/mpi_job.hpp"
#include "tests/support/paths.hpp"

namespace laggard::test {
namespace {

namespace fs = std::filesystem;

fs::path make_folder(const Cluster& cluster, const std::string& name, const std::string& owner,
                     const std::string& mode) {
  const Outcome made =
      run(cluster.as("root", {"install", "-d", "-m", mode, "-o", owner, "-g", "otheruser", name}));
  EXPECT_EQ(made.status, 0) << made;
  return cluster.home() / name;
}

TEST(Dashboards, EveryQueryHasDataFromAnotherUsersPrometheusOnAnotherNode) {
  LAGGARD_SKIP_WITHOUT_CLUSTER();
  const Cluster cluster(3);
  const fs::path targets = make_folder(cluster, "targets", "root", "3773");
  Prometheus prometheus(make_folder(cluster, "prometheus", "otheruser", "755"), targets,
                        cluster.as("otheruser", {}, "n3"));
  write_file(cluster.home() / "tilt", "");
  const auto job_on = [&](const std::string& node) {
    return cluster.as_user(
        join({{"salloc", "--nodelist", node, "--ntasks", "2"},
              laggard_run(cluster.home() / node,
                          join({srun(1, 2), {program("steered"), cluster.home()}}),
                          {"--targets-dir", targets})}));
  };
  BackgroundCommand first(job_on("n1"));
  BackgroundCommand second(job_on("n2"));

  ASSERT_TRUE(eventually([&] { return prometheus.query("laggard_ranks == 2").size() == 2; }))
      << first.err() << second.err() << prometheus.log();
  const std::string page = run(cluster.as_user(curl({metrics_url(cluster.home() / "n1")}))).out;
  const std::size_t id = page.find("job_id=\"") + std::string_view("job_id=\"").size();
  const std::vector<std::string> queries =
      dashboard_queries(page.substr(id, page.find('"', id) - id));
  ASSERT_GT(queries.size(), 20);
  for (const std::string& query : queries) {
    ASSERT_TRUE(eventually([&] { return !prometheus.query(query).empty(); })) << query;
  }

  const Outcome top = run(cluster.as_user({laggard_command(), "top", "n1"}));
  EXPECT_THAT(top.out, testing::HasSubstr("2 ranks on 1 node, running")) << top;
  for (const fs::directory_entry& target : fs::directory_iterator(targets)) {
    EXPECT_EQ(target.status().permissions() & fs::perms::others_all, fs::perms::none);
  }

  write_file(cluster.home() / "stop", "");
  EXPECT_EQ(first.wait().status, 0);
  EXPECT_EQ(second.wait().status, 0);
  EXPECT_TRUE(fs::is_empty(targets));
}

}  // namespace
}  // namespace laggard::test
