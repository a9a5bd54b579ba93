#include "exporters/store/store.hpp"

#include <gmock/gmock.h>

#include <chrono>
#include <random>

#include "agent/views/views.hpp"
#include "exporters/diff/diff.hpp"
#include "exporters/metrics/metrics_page.hpp"
#include "exporters/store/encoding.hpp"
#include "exporters/text/text.hpp"
#include "exporters/top/top.hpp"
#include "exporters/trace/trace.hpp"
#include "tests/support/files.hpp"
#include "tests/support/paths.hpp"
#include "tests/synthetic/synthetic.hpp"

namespace laggard::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::ThrowsMessage;

SyntheticJob running_on_three_nodes() {
  SyntheticJob job = imbalanced_job(6);
  job.ranks_per_node = 2;
  job.state = Job::RUNNING;
  job.start_ns =
      std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  return job;
}

void save_shards(const fs::path& folder, const SyntheticJob& job) {
  for (int node = 0; node < 3; ++node) {
    save_shard(folder, node, synthetic_shard(job, node));
  }
}

void expect_refusal(std::string_view bytes, const std::string& reason) {
  const TemporaryFolder folder;
  write_file(folder / "profile.laggard", bytes);
  EXPECT_THAT([&] { load_result(folder.path()); },
              ThrowsMessage<std::runtime_error>(HasSubstr("profile.laggard " + reason)));
}

std::string mutated(std::string bytes, std::mt19937& random) {
  for (std::uint32_t edits = 1 + random() % 8; edits > 0; --edits) {
    const std::size_t at = random() % bytes.size();
    switch (random() % 3) {
      case 0:
        bytes[at] = static_cast<char>(random());
        break;
      case 1:  // NaN, or the largest integer
        bytes.replace(at, 2, "\xff\x7f");
        break;
      default:
        bytes.replace(at, 8, bytes.substr(random() % bytes.size(), 8));
    }
  }
  return bytes;
}

TEST(Store, KeepsAProfileExactlyAndPrivately) {
  const TemporaryFolder folder;
  const Profile profile = synthetic_profile(hostile_job());
  save_final(folder.path(), profile);
  save_live(folder.path(), profile);
  save_shard(folder.path(), 0, profile);
  EXPECT_EQ(load_result(folder.path()).SerializeAsString(), profile.SerializeAsString());
  for (const auto& entry : fs::recursive_directory_iterator(folder.path())) {
    EXPECT_EQ(entry.status().permissions() & ~fs::perms::owner_all, fs::perms::none) << entry;
    EXPECT_FALSE(entry.path().filename().string().starts_with('.')) << entry;
  }
}

TEST(Store, PrefersShardsForReportsAndTheLiveProfileForTop) {
  const TemporaryFolder folder;
  const SyntheticJob job = running_on_three_nodes();
  save_live(folder.path(), without_detail(synthetic_profile(job)));
  EXPECT_EQ(load_result(folder.path()).totals().ranks(), 6);
  save_shards(folder.path(), job);
  EXPECT_EQ(load_result(folder.path()).ranks_size(), 6);
  EXPECT_EQ(load_result(folder.path()).job().state(), Job::RUNNING);
  EXPECT_EQ(load_live(folder.path()).ranks_size(), 0);
}

TEST(Store, FillsInNodesThatTheFinalProfileLacks) {
  const TemporaryFolder folder;
  const SyntheticJob job = running_on_three_nodes();
  save_shards(folder.path(), job);
  save_final(folder.path(), synthetic_shard(job, 1));
  const Profile profile = load_result(folder.path());
  EXPECT_EQ(profile.ranks_size(), 6);
  EXPECT_EQ(profile.call_sites(0).count(), 6000);
}

TEST(Store, ADamagedFileBecomesANoticeIfOthersAreWhole) {
  const TemporaryFolder folder;
  save_shards(folder.path(), running_on_three_nodes());
  fs::resize_file(folder / "shards/1.laggard", 100);
  const Profile profile = load_result(folder.path());
  EXPECT_EQ(profile.ranks_size(), 4);
  ASSERT_EQ(profile.notices_size(), 1);
  EXPECT_THAT(profile.notices(0).text(), HasSubstr("1.laggard is truncated"));
}

TEST(Store, AJobWhoseAgentsFellSilentWasKilled) {
  const TemporaryFolder folder;
  SyntheticJob job = running_on_three_nodes();
  job.start_ns -= to_nanos(3600);
  save_live(folder.path(), without_detail(synthetic_profile(job)));
  save_shards(folder.path(), job);
  EXPECT_EQ(load_result(folder.path()).job().state(), Job::KILLED);
  EXPECT_EQ(load_live(folder.path()).job().state(), Job::KILLED);
}

TEST(Store, SaysWhyItCannotReadAFile) {
  const std::string whole = encode_profile(synthetic_profile(imbalanced_job()));
  expect_refusal("", "is truncated");
  expect_refusal(whole.substr(0, whole.size() - 1), "is truncated");
  expect_refusal("{\"schema\": 1}", "is not a Laggard profile");
  expect_refusal(whole + "x", "is corrupt");
  expect_refusal(std::string(whole).replace(8, 1, "\2"), "has format 2, and needs a newer Laggard");
  const TemporaryFolder empty;
  EXPECT_THAT([&] { load_result(empty.path()); },
              ThrowsMessage<std::runtime_error>(HasSubstr("holds no profile")));
}

TEST(Store, RefusesEveryTruncationAndEveryFlippedBit) {
  const std::string whole = encode_profile(synthetic_profile(imbalanced_job()));
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string flipped = whole;
    flipped[at] = static_cast<char>(flipped[at] ^ (1U << (at % 8)));
    EXPECT_THROW(decode_profile(flipped), std::runtime_error) << at;
    EXPECT_THROW(decode_profile(whole.substr(0, at)), std::runtime_error) << at;
  }
}

// A run of examples/imbalanced.lammps, which every later release must read as this one does.
TEST(Store, ReadsARealResultOfFormat1Whole) {
  const fs::path folder = source_dir() / "tests/results/format-1";
  const std::string timers = read_file(folder / "lammps-timers.txt");
  const auto figure_after = [&](std::string_view words) {
    return std::stod(timers.substr(timers.find(words) + words.size()));
  };
  const Profile profile = load_result(folder);
  const Analysis analysis = analyse(profile);
  const double elapsed = figure_after("Loop time of");
  EXPECT_EQ(analysis.job.state, Job::COMPLETED);
  EXPECT_NEAR(analysis.job.elapsed_seconds, elapsed, 0.02 * elapsed);
  EXPECT_NEAR(analysis.functions.at(0).self_seconds.min, figure_after("Pair    |"), 0.05 * elapsed);
  EXPECT_THAT(analysis.verdict.cause,
              testing::ElementsAre(testing::StartsWith("PairLJCut::compute on rank 0"),
                                   HasSubstr("MPI_Send (late receiver), called from CommBrick")));
  EXPECT_LE(std::ranges::count(to_text(analysis), '\n'), 24);
  EXPECT_EQ(analysis.ranks.size(), 2);
  EXPECT_EQ(profile.ranks(1).waited_for(0).rank(), 0);
  EXPECT_EQ(profile.ranks(1).sent_to(0).rank(), 0);
  EXPECT_GT(profile.message_sizes_size(), 3);
  EXPECT_EQ(profile.timeline().episodes_size(), 4);

  // The timeline is kept apart from the totals, and must tell the same story.
  std::map<std::string, double> seconds;
  const Trace trace = trace_of(profile);
  for (const TraceLane& lane : trace.lanes) {
    for (const TraceSlice& slice : lane.slices) {
      const TraceRegion& region = trace.regions[slice.region];
      seconds[region.layer == kWaitingLayer ? "waiting" : region.name] +=
          to_seconds(slice.end - slice.start);
    }
  }
  EXPECT_NEAR(seconds["waiting"], analysis.time.waits.total, 0.02 * elapsed);
  EXPECT_NEAR(seconds[analysis.functions[0].name], analysis.functions[0].self_seconds.sum,
              0.06 * elapsed);
}

void expect_every_view_to_survive(const Profile& profile, std::uint32_t agent,
                                  const fs::path& folder) {
  save_shard(folder, agent, profile);
  const Analysis analysis = analyse(profile);
  EXPECT_FALSE(MetricsPage("1").update(analysis).empty());
  EXPECT_FALSE(TopView().frame(analysis, 0, {}).empty());
  const std::vector<NamedRun> runs{{"one", analysis}, {"both", analyse(load_result(folder))}};
  EXPECT_FALSE(diff_to_text(compare_runs(runs, 5)).empty());
  for (const std::string& format : report_formats()) {
    try {
      EXPECT_EQ(run_report({folder, format, folder / format, true}), 0);
    } catch (const std::runtime_error& error) {
      EXPECT_THAT(error.what(), HasSubstr("has no timeline")) << format;
    }
    fs::remove_all(folder / format);
  }
}

// The checksum stops accidents. This is nonsense with a valid checksum, as a faulty agent would
// write. Run with --gtest_repeat and --gtest_shuffle for further seeds.
TEST(Store, EveryViewSurvivesNonsense) {
  std::mt19937 random(GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed()
                                              : 1);
  Profile real = load_result(source_dir() / "tests/results/format-1");
  const std::string with_timeline = real.SerializeAsString();
  real.clear_timeline();  // which is most of the bytes, and would draw most of the damage
  for (const std::string& whole :
       {with_timeline, real.SerializeAsString(),
        synthetic_profile(running_on_three_nodes()).SerializeAsString()}) {
    const TemporaryFolder folder;
    for (int accepted = 0; accepted < 10;) {
      if (Profile profile; profile.ParseFromString(mutated(whole, random))) {
        expect_every_view_to_survive(profile, ++accepted % 2, folder.path());
      }
    }
  }
}

TEST(FinishResult, StampsTheEndingAndLeavesOneProfile) {
  const TemporaryFolder folder;
  save_shards(folder.path(), running_on_three_nodes());
  const std::string summary = finish_result(folder.path(), {Job::KILLED, 143, "Time was up."});
  EXPECT_THAT(summary, testing::StartsWith(
                           "This job was killed after 9.2 s, with exit status 143. Time was up."));
  EXPECT_EQ(read_file(folder / "summary.txt"), summary);
  EXPECT_THAT(read_file(folder / "report.html"), HasSubstr("Time was up."));
  EXPECT_FALSE(fs::exists(folder / "shards"));
  const Profile stored = load_result(folder.path());
  EXPECT_EQ(stored.job().state(), Job::KILLED);
  EXPECT_EQ(stored.ranks_size(), 6);
}

TEST(FinishResult, StillGivesTheSummaryIfItCannotWrite) {
  const TemporaryFolder folder;
  save_shards(folder.path(), running_on_three_nodes());
  fs::create_directories(folder / "summary.txt/in-the-way");
  const std::string summary = finish_result(folder.path(), {Job::COMPLETED, 0, ""});
  EXPECT_THAT(summary, HasSubstr("Pair::compute"));
  EXPECT_THAT(summary, HasSubstr("cannot write"));
}

}  // namespace
}  // namespace laggard::test
