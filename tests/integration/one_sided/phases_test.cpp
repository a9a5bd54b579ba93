#include <gmock/gmock.h>

#include "tests/integration/one_sided/known_run.hpp"

namespace laggard::test {
namespace {

Words phases_job(const Words& arguments) {
  return join({mpirun(2), {program("phases")}, arguments});
}

std::size_t occurrences(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) {
    ++count;
  }
  return count;
}

TEST(Phases, DoNothingWithoutLaggard) {
  const Outcome outcome = run(phases_job({"0.05", "sleep", "uneven", "crossed"}));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, testing::Not(testing::HasSubstr("laggard")));
}

TEST(Phases, HaveFiguresOfTheirOwnAndLeaveOutPauses) {
  const ProfiledRun run =
      profile(phases_job({"1.01", "sleep", "even", "uneven", "paused", "recursive", "ask"}));
  ASSERT_EQ(run.outcome.status, 0) << run.outcome;
  EXPECT_THAT(run.outcome.err, testing::Not(testing::HasSubstr("nested")));

  const nlohmann::json uneven = region_named(run, "uneven");
  const double waited = own_waiting(run, "uneven");
  const double core_seconds = 2 * uneven["elapsed_seconds"]["mean"].get<double>();
  EXPECT_NEAR(uneven["efficiency"]["parallel"], 1 - waited / core_seconds, 0.1);
  EXPECT_NEAR(uneven["wait_seconds"]["wait_at_barrier"], waited, 0.5 * waited);
  EXPECT_THAT(column(uneven["causes"], "function"), testing::Contains("extra_work"));
  EXPECT_THAT(column(region_named(run, "even")["causes"], "function"),
              testing::Not(testing::Contains("extra_work")));
  EXPECT_EQ(region_named(run, "uneven > time step > halo")["visits"], 2 * 50);
  EXPECT_EQ(region_named(run, "recursive > cycle > smooth")["visits"], 2 * 50);

  EXPECT_GT(run.report["job"]["paused_seconds"], 0.9);
  EXPECT_LT(region_named(run, "paused")["elapsed_seconds"]["max"], 0.3);
  EXPECT_THAT(column(run.report["mpi"], "call"), testing::Not(testing::Contains("MPI_Allreduce")));

  EXPECT_THAT(run.outcome.out, testing::ContainsRegex(R"("load_balance": (0\.[1-9]|1\.0))"));
}

struct NestingFault {
  std::string scenario;
  std::string warning;
  std::vector<std::string> regions_left;
};

void PrintTo(const NestingFault& fault, std::ostream* stream) {
  *stream << fault.scenario;
}

class FaultyPhases : public testing::TestWithParam<NestingFault> {};

TEST_P(FaultyPhases, GiveOneWarningAndNoFigure) {
  const ProfiledRun run = profile(phases_job({"0.11", "sleep", "even", GetParam().scenario}));
  ASSERT_EQ(run.outcome.status, 0) << run.outcome;
  EXPECT_EQ(occurrences(run.outcome.err, "Region \""), 1) << run.outcome;
  EXPECT_THAT(run.report["notices"].get<std::vector<std::string>>(),
              testing::Contains(testing::HasSubstr(GetParam().warning)));
  EXPECT_THAT(column(run.report["regions"], "name"),
              testing::UnorderedElementsAreArray(GetParam().regions_left));
}

INSTANTIATE_TEST_SUITE_P(
    , FaultyPhases,
    testing::Values(
        NestingFault{"crossed",
                     R"("second" was still open at the end of "first")",
                     {"even", "crossed", "crossed > first"}},
        NestingFault{
            "unended", R"("leaky" was still open at the end of "unended")", {"even", "unended"}},
        NestingFault{"unbegun", R"("stray" was ended without being begun)", {"even", "unbegun"}},
        NestingFault{"left_open", R"("left_open" was still open at the end of the run)", {"even"}},
        NestingFault{"runaway", "keeps being begun without being ended", {}}));

}  // namespace
}  // namespace laggard::test
