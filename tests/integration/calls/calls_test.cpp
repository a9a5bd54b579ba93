// Laggard's counts against those that the programs keep themselves, through `laggard run`.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <map>
#include <sstream>

#include "tests/support/mpi_job.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/profiled_run.hpp"

namespace laggard::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

struct Tally {
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;

  bool operator==(const Tally&) const = default;
  friend std::ostream& operator<<(std::ostream& stream, const Tally& tally) {
    return stream << tally.count << " calls, " << tally.bytes << " bytes";
  }
};
using Tallies = std::map<std::string, Tally>;

Tallies kept_by_program(const std::string& output) {
  Tallies tallies;
  std::istringstream words(output);
  for (std::string word, call; words >> word;) {
    if (Tally line; word == "tally" && words >> call >> line.count >> line.bytes) {
      tallies[call].count += line.count;
      tallies[call].bytes += line.bytes;
    }
  }
  return tallies;
}

Tallies tallies_in(const nlohmann::json& rows, const std::string& function = "") {
  Tallies tallies;
  for (const nlohmann::json& row : rows) {
    if (row.value("function", "").starts_with(function)) {
      tallies[row["call"]].count += row["count"].get<std::uint64_t>();
      tallies[row["call"]].bytes += row["bytes"].get<std::uint64_t>();
    }
  }
  return tallies;
}

std::size_t occurrences(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) {
    ++count;
  }
  return count;
}

void expect_no_segment_left(const std::string& output) {
  const std::size_t place = output.find("run-id ");
  ASSERT_NE(place, std::string::npos) << output;
  std::string label;
  std::string run_id;
  std::istringstream(output.substr(place)) >> label >> run_id;
  for (const auto& entry : std::filesystem::directory_iterator("/dev/shm")) {
    EXPECT_THAT(entry.path().string(), Not(HasSubstr(run_id)));
  }
}

void expect_exact_counts(const ProfiledRun& job) {
  ASSERT_EQ(job.outcome.status, 0) << job.outcome;
  ASSERT_TRUE(job.report.is_object()) << job.outcome;
  const Tallies truth = kept_by_program(job.outcome.err);
  ASSERT_FALSE(truth.empty());
  EXPECT_THAT(tallies_in(job.report["mpi"]), testing::ContainerEq(truth));
  EXPECT_THAT(tallies_in(job.report["sites"]), testing::ContainerEq(truth));
  expect_no_segment_left(job.outcome.err);
}

std::vector<std::string> notices_of(const ProfiledRun& job) {
  return job.report.at("notices");
}

class Calls : public testing::TestWithParam<std::string> {
 protected:
  static Words launch(int ranks, const Words& words) {
    return join({mpirun(ranks, GetParam()), words});
  }
  static std::string built(const char* name) { return program(name, GetParam()); }
  static std::string other_tool() { return built("other_tool") + ".so"; }

  static void expect_both_tools_exact(const std::string& preload) {
    const std::string command = "LD_PRELOAD=" + preload + " exec " + built("calls") + " all";
    const ProfiledRun job = profile(launch(2, {"sh", "-c", command}));
    expect_exact_counts(job);
    Tallies truth = kept_by_program(job.outcome.err);
    EXPECT_THAT(job.outcome.err, HasSubstr("tool saw " + std::to_string(truth["MPI_Send"].count) +
                                           " sends, " + std::to_string(truth["MPI_Barrier"].count) +
                                           " barriers, for another tool"));
    EXPECT_THAT(tallies_in(job.report["sites"], "MPI_"), testing::IsEmpty());
  }
};

INSTANTIATE_TEST_SUITE_P(, Calls, testing::ValuesIn(flavours()),
                         [](const auto& flavour) { return flavour.param; });

TEST_P(Calls, OfEveryKindAreCountedExactlyAndKeepTheirResults) {
  const ProfiledRun job = profile(launch(2, {built("calls"), "all"}));
  expect_exact_counts(job);
  EXPECT_GT(tallies_in(job.report["mpi"])["MPI_Bcast"].bytes, 1ULL << 33U);
}

TEST_P(Calls, FromEachFortranBindingAreCountedOnceAtTheProgramsOwnLines) {
  const ProfiledRun job = profile(launch(2, {built("bindings")}));
  ASSERT_EQ(job.outcome.status, 0) << job.outcome;
  const Tallies each = {{"MPI_Allreduce", {10, 80}}, {"MPI_Irecv", {10, 120}},
                        {"MPI_Isend", {10, 120}},    {"MPI_Waitall", {10, 0}},
                        {"MPI_Sendrecv", {10, 80}},  {"MPI_Barrier", {10, 0}}};
  Tallies all = {{"MPI_Finalize", {2, 0}}};
  for (const auto& [call, tally] : each) {
    all[call] = {3 * tally.count, 3 * tally.bytes};
  }
  EXPECT_EQ(tallies_in(job.report["mpi"]), all);
  for (const char* subroutine : {"through_header", "through_module", "through_f08"}) {
    EXPECT_EQ(tallies_in(job.report["sites"], subroutine), each) << job.report["sites"];
  }
}

TEST_P(Calls, FromRacingThreadsAndFromTooManyAreAllCounted) {
  const ProfiledRun job = profile(launch(1, {built("calls"), "threads"}));
  expect_exact_counts(job);
  EXPECT_THAT(notices_of(job), Contains(HasSubstr("threads used MPI at once")));
}

TEST_P(Calls, BeyondTheTablesLimitsKeepTheirTotalsAndAreReported) {
  const ProfiledRun job = profile(launch(1, {built("calls"), "limits"}));
  expect_exact_counts(job);
  for (const char* limit : {"requests were in use", "partner and tag", "3,584 places"}) {
    EXPECT_THAT(notices_of(job), Contains(HasSubstr(limit)));
  }
  if (GetParam() == "openmpi") {
    EXPECT_THAT(notices_of(job), Contains(HasSubstr("2,047 communicators")));
  }
}

TEST_P(Calls, AreCountedByBothToolsWhenLaggardIsFirst) {
  expect_both_tools_exact("$LD_PRELOAD:" + other_tool());
}

TEST_P(Calls, AreCountedByBothToolsWhenLaggardIsSecond) {
  expect_both_tools_exact(other_tool() + ":$LD_PRELOAD");
}

TEST_P(Calls, AreSavedByTheRanksWhenNoAgentComes) {
  const TemporaryFolder folder;
  const std::string run_id = folder.path().filename();
  const Outcome outcome =
      run(launch(2, {"env", "LD_PRELOAD=" + sampler_library(), "LAGGARD_RUN_ID=" + run_id,
                     "LAGGARD_RUN_OUTPUT=" + folder.path().string(), built("calls"), "all"}));
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(read_file(folder / "rank-0.totals"), HasSubstr("MPI_Ssend"));
  EXPECT_THAT(read_file(folder / "rank-1.totals"), HasSubstr("MPI_Ssend"));
  expect_no_segment_left(outcome.err);
}

TEST_P(Calls, OfSeveralProgramsEndEvenIfOneIsNotPreloaded) {
  const ProfiledRun job = profile(launch(1, {built("calls"), "all", ":", "-n", "1", "env", "-u",
                                             "LD_PRELOAD", built("calls"), "all"}));
  ASSERT_EQ(job.outcome.status, 0) << job.outcome;
  EXPECT_EQ(job.report["job"]["ranks"], 2);
  EXPECT_EQ(job.report["job"]["ranks_reporting"], 1);
  EXPECT_EQ(tallies_in(job.report["mpi"])["MPI_Ssend"], (Tally{1, 8}));
}

TEST_P(Calls, FromALibraryThatIsLoadedLateAreCounted) {
  const std::string loader = build_dir() / "programs/late_loader";
  const ProfiledRun job = profile(launch(2, {loader, "plugin", built("mpi_plugin") + ".so"}));
  ASSERT_EQ(job.outcome.status, 0) << job.outcome;
  EXPECT_EQ(tallies_in(job.report["sites"], "use_mpi")["MPI_Allreduce"], (Tally{2, 8}));
}

TEST_P(Calls, ThroughAHandleFromDlopenAreSaidOnceToBeUnseen) {
  const std::string loader = build_dir() / "programs/late_loader";
  const ProfiledRun job = profile(launch(2, {loader, "handle", built("mpi_plugin") + ".so"}));
  EXPECT_EQ(job.outcome.status, 0) << job.outcome;
  EXPECT_EQ(occurrences(job.outcome.err, "through a handle from dlopen"), 1) << job.outcome;
}

#define LAGGARD_SKIP_WITHOUT(flavour)                          \
  if (std::ranges::count(flavours(), flavour) == 0) {          \
    GTEST_SKIP() << "this build has no wrappers for " flavour; \
  }

TEST(CallsOnOneLibrary, InASessionAreCountedWithoutMpiInit) {
  LAGGARD_SKIP_WITHOUT("mpich");
  const ProfiledRun job =
      profile(join({mpirun(2, "mpich"), {program("calls", "mpich"), "session"}}));
  ASSERT_EQ(job.outcome.status, 0) << job.outcome;
  EXPECT_EQ(tallies_in(job.report["sites"]), kept_by_program(job.outcome.err));
  EXPECT_EQ(job.report["job"]["state"], "completed");
}

// Debian's MPICH cannot spawn, with or without Laggard.
TEST(CallsOnOneLibrary, OfASpawnedJobAreNotTakenForItsParents) {
  LAGGARD_SKIP_WITHOUT("openmpi");
  const ProfiledRun job = profile(join({mpirun(1), {program("calls"), "spawn"}}));
  expect_exact_counts(job);
  EXPECT_EQ(job.report["job"]["ranks"], 1);
}

TEST(CallsOnOneLibrary, FromMpi4pyAreCounted) {
  LAGGARD_SKIP_WITHOUT("openmpi");
  const std::string script =
      "from mpi4py import MPI\n"
      "data = bytearray([MPI.COMM_WORLD.rank + 1] * 16)\n"
      "for _ in range(7): MPI.COMM_WORLD.Bcast(data, root=1)\n"
      "assert data[0] == 2\n";
  const ProfiledRun job = profile(join({mpirun(2), {"/usr/bin/python3", "-c", script}}));
  ASSERT_EQ(job.outcome.status, 0) << job.outcome;
  EXPECT_EQ(tallies_in(job.report["mpi"])["MPI_Bcast"], (Tally{14, 224}));
  EXPECT_EQ(job.report["job"]["state"], "completed");
}

TEST(CallsOnOneLibrary, IntoAnUnknownLibraryPassThroughAfterOneWarning) {
  const std::filesystem::path programs = build_dir() / "programs";
  const ProfiledRun job = profile(join(
      {mpirun(2, flavours()[0]), {programs / "late_loader", "plugin", programs / "other_mpi.so"}}));
  EXPECT_EQ(job.outcome.status, 0) << job.outcome;
  EXPECT_EQ(occurrences(job.outcome.err, "no wrappers for the MPI library"), 1) << job.outcome;
}

TEST(CallsOnOneLibrary, RunUnharmedWhenSharedMemoryIsFull) {
  LAGGARD_SKIP_WITHOUT("openmpi");
  const Words small_shm{"unshare", "--map-root-user",
                        "--mount", "sh",
                        "-c",      "mount -t tmpfs -o size=1m none /dev/shm && exec \"$@\"",
                        "sh"};
  if (run(join({small_shm, {"true"}})).status != 0) {
    GTEST_SKIP() << "this user cannot mount a /dev/shm of its own";
  }
  const TemporaryFolder folder;
  const Words job = join({mpirun(2),
                          {"--mca", "btl_vader_backing_directory", folder.path()},
                          {program("calls"), "all"}});
  const Outcome outcome = run(join({small_shm, laggard_run(folder / "result", job)}));
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(kept_by_program(outcome.err)["MPI_Finalize"].count, 2);
  EXPECT_EQ(occurrences(outcome.err, "cannot create shared memory"), 1) << outcome;
}

// LAGGARD_TEST_SEEDS=N makes it a longer search.
TEST(CallsOnOneLibrary, AgentReportsOnRanksThatScribbleOnTheirSegments) {
  const char* const seeds = std::getenv("LAGGARD_TEST_SEEDS");
  for (int seed = 0; seed < (seeds == nullptr ? 1 : std::atoi(seeds)); ++seed) {
    const std::string flavour = flavours()[0];
    const Words program_words{program("calls", flavour), "scribble", std::to_string(2 * seed),
                              "50"};
    const ProfiledRun job =
        profile(join({mpirun(2, flavour), program_words}), {"--interval", "0.1"});
    ASSERT_TRUE(job.report.is_object()) << "seed " << seed << job.outcome;
    EXPECT_EQ(job.report["job"]["nodes_reporting"], 1) << "seed " << seed << job.outcome;
    ASSERT_EQ(job.report["ranks"].size(), 2) << "seed " << seed << job.outcome;
    for (const nlohmann::json& rank : job.report["ranks"]) {  // The agent lived to see them end.
      EXPECT_NE(rank["state"], "running") << "seed " << seed << job.outcome;
    }
  }
}

}  // namespace
}  // namespace laggard::test
