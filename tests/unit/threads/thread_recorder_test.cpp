#include "reducer/threads/thread_recorder.hpp"

#include <gtest/gtest.h>

#include "reducer/model/merge.hpp"
#include "reducer/model/spread.hpp"
#include "reducer/threads/thread_analysis.hpp"

namespace laggard {
namespace {

/// A rank of two threads that has run for ten seconds.
class Threads : public testing::Test {
 protected:
  Threads() {
    rank_.rank = 0;
    rank_.end = to_nanos(10);
    rank_.threads.team_size = 2;
  }

  PathId below(PathId parent, std::string_view name, bool is_own = true) {
    return names_.add_path(parent, names_.add_function(name, "", ""), is_own);
  }
  PathId region_of(std::string_view name) {
    return below(below(0, name), kParallelRegionName, false);
  }

  void spend(std::uint32_t thread, PathId path, double seconds, Activity activity = COMPUTING) {
    for (int sample = 0; sample < static_cast<int>(100 * seconds); ++sample) {
      rank_.samples.push_back(
          {.duration = to_nanos(0.01), .path = path, .thread = thread, .activity = activity});
    }
  }

  Profile record() {
    recorder_.add({&rank_, 1}, names_);
    rank_.clear_news();
    Profile profile;
    recorder_.write_to(profile);
    profile.mutable_totals()->set_ranks(1);
    add_to_spread(*profile.mutable_totals()->mutable_useful_seconds(), rank_.rank,
                  10 - rank_.mpi_seconds);
    add_to_spread(*profile.mutable_totals()->mutable_mpi_seconds(), rank_.rank, rank_.mpi_seconds);
    return profile;
  }

  static ThreadEfficiency efficiency_in(const Profile& profile) {
    return thread_efficiency(profile).value_or(ThreadEfficiency());
  }

  static void expect_only(const Profile& profile, std::string_view kind, std::string_view function,
                          double cost_seconds) {
    const auto findings = thread_findings(ProfileIndex(profile));
    ASSERT_EQ(findings.size(), 1U);
    EXPECT_EQ(findings[0].kind, kind);
    EXPECT_EQ(findings[0].function, function.empty() ? 0 : id_of_text(function));
    EXPECT_NEAR(findings[0].cost_seconds, cost_seconds, 1e-6);
  }

  Names names_;
  Observation rank_;
  ThreadRecorder recorder_;
};

TEST_F(Threads, BlamesTheUnevenFunctionAndNotTheLargerEvenOne) {
  const PathId region = region_of("solve");
  spend(0, below(region, "even"), 6);
  spend(0, below(region, "uneven"), 4);
  spend(1, below(region, "even"), 6);
  spend(1, below(region, "uneven"), 1);
  spend(1, region, 3, THREAD_BARRIER);
  const Profile profile = record();
  expect_only(profile, "thread_imbalance", "uneven", 1.5);
  EXPECT_NEAR(efficiency_in(profile).region, 0.85, 1e-6);
  EXPECT_NEAR(efficiency_in(profile).serial, 1, 1e-6);
}

TEST_F(Threads, NamesTheBarrierWhenTheSlowThreadAlternates) {
  const PathId region = region_of("solve");
  for (const std::uint32_t thread : {0, 1}) {
    spend(thread, below(region, "work"), 7);
    spend(thread, region, 3, THREAD_BARRIER);
  }
  expect_only(record(), "thread_imbalance", "solve", 3);
}

TEST_F(Threads, ChargesIdleThreadsToTheSerialFunction) {
  rank_.threads.team_size = 4;
  spend(0, below(0, "read_input"), 4);
  spend(0, region_of("solve"), 6);
  const Profile profile = record();
  expect_only(profile, "idle_threads", "read_input", 3);
  EXPECT_NEAR(efficiency_in(profile).serial, 0.7, 1e-6);
  EXPECT_NEAR(efficiency_in(profile).openmp, 0.7, 1e-6);
}

TEST_F(Threads, DoesNotCountTimeInMpiTwice) {
  rank_.mpi_seconds = 4;
  const PathId region = region_of("solve");
  spend(0, below(below(region, "exchange"), "MPI_Wait", false), 4, IN_MPI);
  spend(1, region, 4, THREAD_BARRIER);
  spend(0, region, 6);
  spend(1, region, 6);
  const Profile profile = record();
  expect_only(profile, "idle_threads", "exchange", 0);
  EXPECT_NEAR(efficiency_in(profile).openmp, 1, 1e-6);
}

TEST_F(Threads, FindsLocksAndCrowding) {
  const PathId update = below(region_of("solve"), "update");
  spend(0, below(update, "GOMP_critical_start", false), 4, THREAD_LOCK);
  expect_only(record(), "thread_lock_contention", "update", 2);

  recorder_ = {};
  rank_.threads = {.team_size = 2, .crowded_threads = 2, .crowded_cpus = 1};
  spend(0, update, 5);
  expect_only(record(), "thread_pinning", "", 5);
}

TEST_F(Threads, SaysNothingOfARankWithoutATeam) {
  rank_.threads.team_size = 1;
  spend(0, region_of("solve"), 10);
  const Profile profile = record();
  EXPECT_EQ(profile.thread_times_size(), 0);
  EXPECT_FALSE(thread_efficiency(profile).has_value());
}

TEST_F(Threads, FoldsRowsWithoutLosingTimeOrALateLargeCause) {
  spend(0, region_of("solve"), 1);
  for (int function = 0; function < 500; ++function) {
    spend(0, below(0, std::to_string(function)), 0.01);
  }
  record();
  spend(0, below(0, "write_output"), 4);
  const Profile profile = record();
  EXPECT_LT(profile.thread_times_size(), 256);
  EXPECT_NEAR(efficiency_in(profile).serial_idle_seconds, 4.5, 1e-6);
  expect_only(profile, "idle_threads", "write_output", 2);
}

TEST_F(Threads, AddsUpOverNodes) {
  std::vector<Profile> nodes;
  for (const double serial_seconds : {2, 6}) {
    recorder_ = {};
    spend(0, below(0, "setup"), serial_seconds);
    spend(0, region_of("solve"), 10 - serial_seconds);
    nodes.push_back(record());
    ++rank_.rank;
  }
  const Profile merged = merge_profiles(nodes);
  expect_only(merged, "idle_threads", "setup", 4);
  EXPECT_NEAR(efficiency_in(merged).openmp, 0.8, 1e-6);
}

}  // namespace
}  // namespace laggard
