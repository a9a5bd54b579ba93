#include <gtest/gtest.h>

#include "reducer/analysis/analysis.hpp"
#include "reducer/model/spread.hpp"

namespace laggard {
namespace {

/// Two ranks that run for ten seconds: each works for its given time, and is then in a runtime.
std::vector<Finding> findings_of_runtime_job(double first_work, double second_work,
                                             Activity activity) {
  Profile profile;
  Totals& totals = *profile.mutable_totals();
  totals.set_ranks(2);
  totals.set_end_ns(to_nanos(10));
  totals.set_runtime_seconds(20 - first_work - second_work);
  FunctionTime& work = *profile.add_function_times();
  work.set_function(id_of_text("solve"));
  work.set_samples(static_cast<std::uint64_t>(100 * (first_work + second_work)));
  PathTime& in_runtime = *profile.add_path_times();
  in_runtime.set_activity(activity);
  for (const RankId rank : {0, 1}) {
    const double seconds = rank == 0 ? first_work : second_work;
    add_to_spread(*totals.mutable_useful_seconds(), rank, seconds);
    add_to_spread(*work.mutable_seconds(), rank, seconds);
    add_to_spread(*in_runtime.mutable_seconds(), rank, 10 - seconds);
  }
  return analyse(profile).findings;
}

TEST(RuntimeFindings, BlameWaitingOnTheFunctionThatTakesOneRankLonger) {
  const auto findings = findings_of_runtime_job(4, 10, RUNTIME_SYNC);
  ASSERT_EQ(findings.size(), 1U);
  EXPECT_EQ(findings[0].kind, "load_imbalance");
  EXPECT_EQ(findings[0].function, id_of_text("solve"));
  EXPECT_EQ(findings[0].ranks, RankSet{1});
  EXPECT_NEAR(findings[0].cost_seconds, 6, 1e-9);
}

TEST(RuntimeFindings, BlameNoRankForADifferenceWithinNoise) {
  const auto findings = findings_of_runtime_job(6, 6.6, RUNTIME_SYNC);
  ASSERT_EQ(findings.size(), 1U);
  EXPECT_EQ(findings[0].kind, "runtime_wait");
  EXPECT_TRUE(findings[0].ranks.empty());
}

TEST(RuntimeFindings, NameRemoteAccessAndGpusOnlyWhenTheyMatter) {
  EXPECT_EQ(findings_of_runtime_job(7, 7, RUNTIME_REMOTE).at(0).kind, "remote_access");
  EXPECT_EQ(findings_of_runtime_job(4, 4, GPU_WAIT).at(0).kind, "gpu_wait");
  EXPECT_TRUE(findings_of_runtime_job(9.5, 9.5, GPU_WAIT).empty());
}

}  // namespace
}  // namespace laggard
