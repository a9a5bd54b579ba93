#include "exporters/otf2/otf2.hpp"
#include "exporters/perfetto/perfetto.hpp"
#include "exporters/perfetto/perfetto.pb.h"
#include "exporters/store/store.hpp"
#include "tests/integration/exports/exported_job.hpp"
#include "tests/synthetic_timeline/random_run.hpp"

namespace laggard::test {
namespace {

void expect_the_jobs_totals(const std::map<std::string, double>& seconds) {
  // Ticks divide MPI from the rest, and the rarer samples divide the rest between functions.
  EXPECT_NEAR(sum_with_prefix(seconds, ""), kCoreSeconds, 0.002 * kCoreSeconds);
  EXPECT_NEAR(sum_with_prefix(seconds, "MPI waiting"), kWaitSeconds, 0.005 * kCoreSeconds);
  EXPECT_NEAR(sum_with_prefix(seconds, "MPI transfer"), kTransferSeconds, 0.005 * kCoreSeconds);
  EXPECT_NEAR(seconds.at(kPairFunction), kPairSeconds, 0.02 * kCoreSeconds);
  EXPECT_NEAR(seconds.at("integrate"), kIntegrateSeconds, 0.02 * kCoreSeconds);
  EXPECT_GT(seconds.at("MPI waiting: MPI_Allreduce, wait at NxN"), 1);
}

std::string otf2_listing(const ExportedJob& job) {
  write_otf2(job.profile, job.folder / "trace");
  const Outcome outcome =
      run({"otf2-print", "-Werror", "--show-all", job.folder / "trace/traces.otf2"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.err, "");
  return outcome.out;
}

std::map<std::string, double> otf2_seconds(const std::string& listing) {
  std::map<std::string, double> seconds;
  std::map<int, Nanos> entered;
  for (const std::string& line : lines_of(listing)) {
    std::istringstream columns(line);
    std::string event;
    int location = 0;
    Nanos time = 0;
    columns >> event >> location >> time;
    if (event == "ENTER") {
      EXPECT_TRUE(entered.emplace(location, time).second) << line;
    } else if (event == "LEAVE") {
      const std::size_t name = line.find('"') + 1;
      seconds[line.substr(name, line.rfind('"') - name)] += to_seconds(time - entered.at(location));
      entered.erase(location);
    }
  }
  return seconds;
}

TEST(Otf2Export, GivesOtf2PrintTheTotalsCulpritsAndCounters) {
  const std::string listing = otf2_listing(ExportedJob(imbalanced_job(4)));
  expect_the_jobs_totals(otf2_seconds(listing));
  EXPECT_NE(listing.find(R"("culprit" <1>; INT32; 0)"), std::string::npos);
  EXPECT_NE(listing.find(R"("PAPI_TOT_INS" <1>; DOUBLE; 2.)"), std::string::npos);
}

TEST(Otf2Export, KeepsHostileNamesText) {
  const auto seconds = otf2_seconds(otf2_listing(ExportedJob(hostile_job())));
  for (const std::string& name : kSpelledOutNames) {
    EXPECT_TRUE(seconds.contains(name)) << name;
  }
}

TEST(Otf2Export, RefusesToOverwriteATraceAndNamesAFolderThatCannotBeMade) {
  const ExportedJob job(imbalanced_job());
  write_otf2(job.profile, job.folder.path());
  EXPECT_THROW(write_otf2(job.profile, job.folder.path()), std::runtime_error);
  EXPECT_THROW(write_otf2(job.profile, job.folder / "traces.otf2/below"), std::runtime_error);
}

struct PerfettoContents {
  std::map<std::string, double> seconds;
  std::map<std::uint64_t, std::string> tracks;
  std::map<std::string, int> arrivals;
};

PerfettoContents perfetto_contents(const Profile& profile) {
  using perfetto::Event;
  perfetto::Document document;
  EXPECT_TRUE(document.ParseFromString(to_perfetto(profile)));
  PerfettoContents contents;
  const auto& names = document.packets(0).dictionary().event_names();
  const perfetto::Packet* begin = &document.packets(0);
  for (const perfetto::Packet& packet : document.packets()) {
    if (packet.has_track()) {
      contents.tracks[packet.track().id()] = packet.track().name();
    } else if (packet.event().ends_flows_size() > 0) {
      EXPECT_EQ(packet.event().ends_flows(0), begin->event().starts_flows(0));
      ++contents.arrivals[contents.tracks[packet.event().track()]];
    } else if (packet.has_event() && packet.event().type() == Event::SLICE_BEGIN) {
      begin = &packet;
    } else if (packet.event().type() == Event::SLICE_END) {
      contents.seconds[names[begin->event().name_id() - 1].text()] +=
          to_seconds(packet.time_ns() - begin->time_ns());
    }
  }
  return contents;
}

TEST(PerfettoExport, HasTheTotalsAndArrowsToTheCulprit) {
  const PerfettoContents contents = perfetto_contents(profile_with_timeline(imbalanced_job(4)));
  expect_the_jobs_totals(contents.seconds);
  ASSERT_EQ(contents.arrivals.size(), 1U);
  EXPECT_EQ(contents.arrivals.begin()->first, "rank 0 on n0");
}

TEST(PerfettoExport, KeepsHostileNamesText) {
  const auto seconds = perfetto_contents(profile_with_timeline(hostile_job())).seconds;
  for (const std::string& name : kSpelledOutNames) {
    EXPECT_TRUE(seconds.contains(name)) << name;
  }
}

TEST(PerfettoExport, EpisodesWithinWideBinsAreNotCountedTwice) {
  RandomRun run{.windows = 2000};
  Profile profile;
  *profile.mutable_timeline() = run.record();
  const auto seconds = perfetto_contents(profile).seconds;
  EXPECT_NEAR(sum_with_prefix(seconds, ""), 2000, 1);
  EXPECT_NEAR(sum_with_prefix(seconds, "MPI waiting"), run.truth[0].seconds[kWaitingLayer], 1);
}

TEST(TimelineExports, SayThatALiveProfileHasNoTimeline) {
  EXPECT_THROW(to_perfetto(synthetic_profile(imbalanced_job())), std::runtime_error);
}

// Noise is the timeline's worst case, as nothing in it repeats.
std::uintmax_t stored_bytes_after(int minutes) {
  SyntheticJob job = imbalanced_job(64);
  job.filler_paths = 2000;
  Profile profile = synthetic_profile(job);
  *profile.mutable_timeline() = RandomRun{.ranks = 64,
                                          .windows = 20,
                                          .window_length = minutes * 3 * kSecond,
                                          .ticks = 1024,
                                          .functions = 30,
                                          .counters = 3}
                                    .record();
  const TemporaryFolder folder;
  save_final(folder.path(), profile);
  return std::filesystem::directory_iterator(folder.path())->file_size();
}

TEST(StoredResult, Of64RanksIsUnder2MegabytesAndHardlyGrowsWithTheRun) {
  const std::uintmax_t shorter = stored_bytes_after(10);
  const std::uintmax_t longer = stored_bytes_after(100);
  std::printf("10 minutes: %ju bytes; 100 minutes: %ju bytes\n", shorter, longer);
  EXPECT_LT(longer, 2'000'000U);
  EXPECT_LT(longer, 1.2 * shorter);
}

}  // namespace
}  // namespace laggard::test
