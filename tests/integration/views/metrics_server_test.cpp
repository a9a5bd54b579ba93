#include "exporters/metrics/metrics_server.hpp"

#include <gmock/gmock.h>

#include "tests/monitoring/monitoring.hpp"
#include "tests/support/paths.hpp"
#include "tests/synthetic/synthetic.hpp"

namespace laggard::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class MetricsServerTest : public testing::Test {
 protected:
  MetricsServerTest() {
    options_.folder = folder_.path();
    options_.job_id = "42.0";
  }

  MetricsServer serve() {
    return {options_, [this](const auto& visit) { visit(profile_); }};
  }

  TemporaryFolder folder_;
  MetricsOptions options_;
  Profile profile_ = without_detail(synthetic_profile(imbalanced_job()));
};

TEST_F(MetricsServerTest, IsPrivateByDefault) {
  const MetricsServer server = serve();
  EXPECT_THAT(server.problems(), IsEmpty());
  const std::string url = metrics_url(folder_.path());
  ASSERT_THAT(url, testing::MatchesRegex("http://127.0.0.1:[0-9]+/[0-9a-f]{32}/metrics"));
  EXPECT_EQ(fs::status(folder_ / "metrics-url").permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
  const std::string page = run(curl({url})).out;
  EXPECT_NEAR(value_on_page(page, "laggard_load_balance_ratio{job_id=\"42.0\"}").value_or(0),
              7.0 / 9, 1e-6);
  EXPECT_EQ(value_on_page(page, "laggard_deadlocked_ranks"), 0);
  EXPECT_THAT(run(curl({url.substr(0, url.find('/', 7)) + "/metrics"})).err, HasSubstr("404"));
}

TEST_F(MetricsServerTest, PromtoolAcceptsAPageOfHostileNames) {
  const SyntheticJob job = hostile_job();
  profile_ = synthetic_profile(job);
  options_.job_id = job.name;
  const MetricsServer server = serve();
  const std::string page = run(curl({server.url()})).out;
  EXPECT_THAT(page, HasSubstr(R"(function="say \"hi\", it's a back\\slash")"));
  const Outcome check = run({"promtool", "check", "metrics"}, {.input = page});
  EXPECT_EQ(check.status, 0) << check;
}

TEST_F(MetricsServerTest, TakesAnotherPortIfItsOwnIsInUse) {
  options_.path = "/metrics";
  const MetricsServer first = serve();
  options_.listen = first.url().substr(7, first.url().rfind('/') - 7);
  const MetricsServer second = serve();
  EXPECT_THAT(second.problems(), ElementsAre(HasSubstr("is in use")));
  EXPECT_NE(second.url(), first.url());
  EXPECT_EQ(value_on_page(run(curl({second.url()})).out, "laggard_ranks"), 2);
}

TEST_F(MetricsServerTest, ExplainsWhatItCannotSetUp) {
  options_.listen = "9100";
  EXPECT_THAT(serve().problems(), ElementsAre(HasSubstr("not served: 9100 is not HOST:PORT")));
  options_.listen = "127.0.0.1:0";
  options_.targets_dir = folder_ / "missing";
  const MetricsServer server = serve();
  EXPECT_THAT(server.problems(), ElementsAre(HasSubstr("not announced: cannot write")));
  EXPECT_EQ(run(curl({server.url()})).status, 0);
}

TEST_F(MetricsServerTest, AnnouncesToTheFoldersGroupAndWithdraws) {
  const TemporaryFolder targets;
  fs::permissions(targets.path(), fs::perms::set_gid, fs::perm_options::add);
  options_.listen = "127.0.0.1:0";
  options_.targets_dir = targets.path();
  options_.job_id = "../7";
  {
    const MetricsServer server = serve();
    const fs::directory_entry target = *fs::directory_iterator(targets.path());
    EXPECT_THAT(target.path().filename(), testing::StartsWith("laggard-.._7-"));
    EXPECT_EQ(target.status().permissions(),
              fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_read);
    EXPECT_THAT(read_file(target), HasSubstr(server.url().substr(server.url().find('/', 7))));
  }
  EXPECT_TRUE(fs::is_empty(targets.path()));
  EXPECT_TRUE(fs::is_empty(folder_.path()));
}

TEST(Alerts, PassTheirPromtoolTests) {
  const Outcome outcome =
      run({"promtool", "test", "rules", source_dir() / "configs/prometheus/alerts_test.yml"});
  EXPECT_EQ(outcome.status, 0) << outcome;
}

}  // namespace
}  // namespace laggard::test
