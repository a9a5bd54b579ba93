#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "exporters/store/store.hpp"
#include "tests/monitoring/monitoring.hpp"
#include "tests/support/mpi_job.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/profiled_run.hpp"
#include "tests/synthetic/synthetic.hpp"

namespace laggard::test {
namespace {

using testing::HasSubstr;

Outcome laggard(const Words& arguments) {
  return run(join({{laggard_command()}, arguments}));
}

TEST(ReportCommand, NamesADamagedFile) {
  const TemporaryFolder result;
  save_final(result.path(), synthetic_profile(imbalanced_job()));
  std::filesystem::resize_file(result / "profile.laggard", 200);
  const Outcome outcome = laggard({"report", result.path()});
  EXPECT_NE(outcome.status, 0);
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, HasSubstr("profile.laggard is truncated"));
}

TEST(DiffCommand, FailsOnARegressionOnlyIfAsked) {
  const TemporaryFolder before;
  const TemporaryFolder after;
  save_final(before.path(), synthetic_profile({.functions = {{"solve", evenly(10)}}}));
  save_final(after.path(), synthetic_profile({.functions = {{"solve", evenly(12)}}}));
  EXPECT_EQ(laggard({"diff", before.path(), after.path()}).status, 0);
  EXPECT_EQ(laggard({"diff", "--fail-above", "5", after.path(), before.path()}).status, 0);
  const Outcome slower = laggard({"diff", "--fail-above", "5", before.path(), after.path()});
  EXPECT_EQ(slower.status, 3);
  EXPECT_THAT(slower.out, testing::StartsWith("Regression: "));
}

// One job serves all the live views, since starting it and Prometheus is most of the time taken.
TEST(LiveViews, ShowAnImbalanceThatStartsMidRun) {
  const TemporaryFolder folder;
  const TemporaryFolder targets;
  const std::filesystem::path result = folder / "result";
  BackgroundCommand job(laggard_run(result, join({mpirun(2), {program("steered"), folder.path()}}),
                                    {"--listen", "127.0.0.1:0", "--targets-dir", targets.path()}));
  Prometheus prometheus(folder.path(), targets.path());
  const auto holds = [&](const std::string& query) {
    return eventually([&] { return !prometheus.query(query).empty(); });
  };
  ASSERT_TRUE(holds("laggard_ranks == 2")) << job.err() << prometheus.log();
  const std::string cause = R"(laggard_caused_wait_seconds_total{function="refine_mesh"} > 0)";
  EXPECT_THAT(prometheus.query(cause), testing::IsEmpty());

  // `script` gives top a terminal, on which it runs until the job ends.
  BackgroundCommand top({"script", "--quiet", "--return", "--flush", "--command",
                         "exec '" + laggard_command() + "' top result", "/dev/null"},
                        {.directory = folder.path()});
  write_file(folder / "tilt", "");
  EXPECT_TRUE(holds("laggard_load_balance_ratio < 0.8"));
  EXPECT_TRUE(holds(cause));
  const Outcome check =
      run({"promtool", "check", "metrics"}, {.input = run(curl({metrics_url(result)})).out});
  EXPECT_EQ(check.status, 0) << check;
  EXPECT_TRUE(eventually([&] { return top.out().find("refine_mesh") != std::string::npos; }));
  EXPECT_EQ(json_report(result).at("job").at("state"), "running");

  write_file(folder / "stop", "");
  EXPECT_EQ(job.wait().status, 0);
  const Outcome watched = top.wait();
  EXPECT_EQ(watched.status, 0) << watched;
  EXPECT_THAT(watched.out, HasSubstr("\x1b[?1049l"));
  EXPECT_TRUE(std::filesystem::is_empty(targets.path()));
  EXPECT_EQ(metrics_url(result), "");
}

}  // namespace
}  // namespace laggard::test
