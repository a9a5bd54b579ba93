#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "exporters/common/escape.hpp"
#include "exporters/diff/diff.hpp"
#include "exporters/json/json.hpp"
#include "exporters/metrics/metrics_page.hpp"
#include "exporters/text/text.hpp"
#include "exporters/top/top.hpp"
#include "tests/synthetic/synthetic.hpp"

namespace laggard::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;
using MetricFamilies = std::vector<prometheus::MetricFamily>;

Analysis analysis_of(const SyntheticJob& job) {
  return analyse(synthetic_profile(job));
}

void expect_fits(const std::string& text, std::size_t width, std::size_t height) {
  std::istringstream lines(text);
  std::size_t count = 0;
  for (std::string line; std::getline(lines, line); ++count) {
    EXPECT_LE(width_of(line), width) << line;
    EXPECT_EQ(printable(line), line);
  }
  EXPECT_LE(count, height) << text;
}

std::vector<prometheus::ClientMetric> series_of(const MetricFamilies& page, std::string_view name) {
  const auto family = std::ranges::find(page, name, &prometheus::MetricFamily::name);
  return family == page.end() ? std::vector<prometheus::ClientMetric>{} : family->metric;
}

NamedRun run_with(const std::string& name, int ranks, double force_seconds, double solve_seconds) {
  return {name, analysis_of({.ranks = ranks,
                             .functions = {{"force", evenly(force_seconds)},
                                           {"solve", evenly(solve_seconds)}}})};
}

TEST(Escape, RepairsOnlyWhatIsInvalid) {
  EXPECT_EQ(repair_utf8("naïve 日本 \n"), "naïve 日本 \n");
  EXPECT_EQ(repair_utf8("a\xc0\xaf-\xed\xa0\x80-\xe2\x82z"),
            "a\uFFFD\uFFFD-\uFFFD\uFFFD\uFFFD-\uFFFD\uFFFDz");
  EXPECT_EQ(printable("é\x1b[2J\n\xc2\x9b\xff"), R"(é\x1b[2J\x0a\xc2\x9b\xff)");
  EXPECT_EQ(clip("ééééééé", 5), "éé...");
}

TEST(Text, OpensWithTheVerdictAndFitsAScreen) {
  SyntheticJob job = imbalanced_job(10'000);
  job.filler_paths = 100;
  const std::string text = to_text(analysis_of(job));
  EXPECT_THAT(text, StartsWith("43% of this job's core time is lost to waiting.\n"
                               "Cause: Pair::compute on rank 0 (n0) takes 3.0x as long"));
  expect_fits(text, 100, 24);
}

TEST(Text, HostileNamesStayTextOnATerminal) {
  SyntheticJob job = hostile_job();
  job.state = Job::RUNNING;
  job.functions.push_back({std::string(5000, 'x'), slow_on(0, 9, 1)});
  const std::vector<NamedRun> runs{{job.name, analysis_of(job)}, run_with("after", 2, 1, 1)};
  const Analysis& analysis = runs.front().analysis;
  expect_fits(to_text(analysis), 100, 50);
  expect_fits(to_text(analysis, TextLength::kFull), 100, 1000);
  expect_fits(TopView().frame(analysis, 0, {.width = 79, .height = 23}), 79, 23);
  expect_fits(diff_to_text(compare_runs(runs, {})), 100, 50);
  EXPECT_THAT(to_text(analysis, TextLength::kFull), HasSubstr(R"(two\x0alines)"));
  EXPECT_TRUE(nlohmann::json::accept(diff_to_json(compare_runs(runs, {}))));
}

TEST(Json, HasTheFieldsThatScriptsRelyOn) {
  const auto json = nlohmann::json::parse(to_json(analysis_of(imbalanced_job()))).flatten();
  const std::map<std::string, nlohmann::json> texts{
      {"/job/state", "completed"},
      {"/ranks/1/host", "n0"},
      {"/mpi/0/call", "MPI_Allreduce"},
      {"/functions/0/name", "md::Pair::compute(int, int)"},
      {"/causes/0/function", "md::Pair::compute(int, int)"},
      {"/causes/0/ranks", "0"},
      {"/findings/0/kind", "load_imbalance"},
      {"/findings/0/ranks", "0"}};
  for (const auto& [path, value] : texts) {
    EXPECT_EQ(json.at(path), value) << path;
  }
  const std::map<std::string, double> figures{{"/schema", 1},
                                              {"/job/ranks", 2},
                                              {"/job/nodes", 1},
                                              {"/job/elapsed_seconds", 9.2},
                                              {"/efficiency/parallel", 7 / 9.2},
                                              {"/efficiency/load_balance", 7.0 / 9},
                                              {"/efficiency/communication", 9 / 9.2},
                                              {"/ranks/0/caused_wait_seconds", 4},
                                              {"/ranks/1/rank", 1},
                                              {"/ranks/1/useful_seconds", 5},
                                              {"/ranks/1/mpi_seconds", 4.2},
                                              {"/ranks/1/wait_seconds/wait_at_nxn", 4},
                                              {"/ranks/1/wait_seconds/late_sender", 0},
                                              {"/mpi/0/count", 2000},
                                              {"/mpi/0/bytes", 2000 * 65536},
                                              {"/mpi/0/seconds", 4.4},
                                              {"/functions/0/self_seconds/min", 2},
                                              {"/functions/0/self_seconds/mean", 4},
                                              {"/functions/0/self_seconds/max", 6},
                                              {"/causes/0/caused_wait_seconds", 4}};
  for (const auto& [path, value] : figures) {
    EXPECT_NEAR(json.at(path).get<double>(), value, 1e-6) << path;
  }
}

TEST(Json, HostileNamesComeBackAsTheyWere) {
  const auto json = nlohmann::json::parse(to_json(analysis_of(hostile_job())));
  const std::vector<std::string> names = hostile_names();
  for (std::size_t at = 0; at < names.size(); ++at) {
    EXPECT_EQ(json.at("functions").at(at).at("name"), repair_utf8(names[at]));
  }
}

TEST(Json, UnmeasuredWaitsAreNull) {
  Profile profile = synthetic_profile(imbalanced_job());
  profile.mutable_totals()->clear_waits();
  profile.mutable_totals()->clear_ticks_per_second();
  profile.clear_causes();
  const auto json = nlohmann::json::parse(to_json(analyse(profile)));
  EXPECT_TRUE(json.at("/ranks/1/wait_seconds/late_sender"_json_pointer).is_null());
  EXPECT_EQ(json.at("/findings/0/ranks"_json_pointer), "0");
}

TEST(Metrics, CountersNeverFallOrVanish) {
  MetricsPage page("7");
  Profile profile = without_detail(synthetic_profile(imbalanced_job()));
  for (const double estimate : {4.0, 3.5, 0.0}) {
    profile.mutable_causes(0)->set_direct_seconds(estimate);
    const auto causes =
        series_of(page.update(analyse(profile)), "laggard_caused_wait_seconds_total");
    ASSERT_EQ(causes.size(), 1);
    EXPECT_EQ(causes[0].counter.value, 4);
  }
}

TEST(Metrics, ACauseThatSetsInLateInALongRunShows) {
  const Analysis analysis =
      analysis_of({.functions = {{"steady", evenly(36'000)}, {"refine", slow_on(0, 1, 0)}}});
  EXPECT_EQ(
      series_of(MetricsPage("7").update(analysis), "laggard_caused_wait_seconds_total").size(), 1);
}

TEST(Metrics, SeriesStayBoundedAsRanksGrowAndNamesChange) {
  MetricsPage page("7");
  for (int round = 1; round <= 10; ++round) {
    SyntheticJob job{.ranks = 1000, .ranks_per_node = 4};
    for (int function = 0; function < 150; ++function) {
      job.functions.push_back({std::to_string(round * 1000 + function), slow_on(0, 2 * round, 1)});
    }
    std::size_t series = 0;
    for (const prometheus::MetricFamily& family : page.update(analysis_of(job))) {
      series += family.metric.size();
    }
    EXPECT_GT(series, 400);
    EXPECT_LE(series, 600);
  }
}

TEST(Top, ShowsEfficienciesCausesAndAStripOfRanks) {
  SyntheticJob job = imbalanced_job(8);
  job.state = Job::RUNNING;
  const Analysis analysis = analyse(without_detail(synthetic_profile(job)));
  const std::string frame = TopView().frame(analysis, 1, {});
  EXPECT_THAT(frame, HasSubstr("load balance    0.61  0.61"));
  EXPECT_THAT(frame, HasSubstr("\n███████ ▅▅▅▅▅▅▅ ▅▅▅▅▅▅▅ "));
  EXPECT_THAT(frame, HasSubstr("Cause of waiting"));
  EXPECT_THAT(frame, Not(HasSubstr(" old.")));
  EXPECT_THAT(TopView().frame(analysis, 25, {}), HasSubstr("These figures are 25.0 s old."));
}

TEST(Diff, ListsOnlyChangesBeyondNoise) {
  const std::vector runs{run_with("before", 2, 10, 10), run_with("after", 2, 14, 10.3)};
  const std::vector<RunComparison> comparisons = compare_runs(runs, {});
  ASSERT_EQ(comparisons[1].changes.size(), 1);
  EXPECT_EQ(comparisons[1].changes[0].name, "force");
  EXPECT_THAT(diff_to_text(comparisons), StartsWith("after takes 22% longer than before"));
}

TEST(Diff, ARegressionIsASlowerOrAnUnfinishedRun) {
  std::vector runs{run_with("before", 2, 10, 10), run_with("after", 2, 12, 10)};
  EXPECT_FALSE(compare_runs(runs, {})[1].is_regression);
  EXPECT_FALSE(compare_runs(runs, 11)[1].is_regression);
  EXPECT_TRUE(compare_runs(runs, 9)[1].is_regression);
  runs[1].analysis.job.state = Job::FAILED;
  EXPECT_TRUE(compare_runs(runs, 11)[1].is_regression);
}

TEST(Diff, RunsOfDifferentSizeShowWhatDoesNotScale) {
  const std::vector runs{run_with("small", 2, 16, 4), run_with("large", 8, 4, 4)};
  const RunComparison large = compare_runs(runs, {})[1];
  EXPECT_NEAR(large.speedup.value_or(0), 2.5, 1e-6);
  EXPECT_NEAR(large.scaling_efficiency.value_or(0), 0.625, 1e-6);
  ASSERT_EQ(large.changes.size(), 1);
  EXPECT_EQ(large.changes[0].name, "solve");
}

}  // namespace
}  // namespace laggard::test
