#include "exporters/csv/csv.hpp"
#include "exporters/cube/cube.hpp"
#include "exporters/folded/folded.hpp"
#include "exporters/html/html.hpp"
#include "exporters/pprof/pprof.hpp"
#include "tests/integration/exports/exported_job.hpp"
#include "tests/support/paths.hpp"

namespace laggard::test {
namespace {

constexpr double kRounding = 1e-5;

std::map<std::string, std::string> table_cells(const std::string& format, const std::string& file) {
  const std::string script = source_dir() / "tests/integration/exports/read_tables.py";
  std::map<std::string, std::string> cells;
  for (const std::string& line : lines_of(read_with({"/usr/bin/python3", script, format, file}))) {
    cells[line.substr(line.find('\t') + 1)] = line.substr(0, line.find('\t'));
  }
  return cells;
}

std::map<std::string, double> cube_values(const ExportedJob& job) {
  std::map<std::string, double> values;
  for (const auto& [name, value] :
       table_cells("cube", job.saved(to_cube(job.profile, job.analysis)))) {
    values[name] = std::stod(value);
  }
  return values;
}

TEST(CsvExport, HoldsTheJsonsFigures) {
  const ExportedJob job(imbalanced_job(4));
  auto cells = table_cells("csv", job.saved(to_csv(job.profile, job.analysis)));
  EXPECT_EQ(std::stod(cells["efficiency|||parallel"]), job.analysis.efficiency.parallel);
  EXPECT_NEAR(std::stod(cells["time|||core_seconds"]), kCoreSeconds, kRounding);
  EXPECT_NEAR(std::stod(cells["ranks|1|1|wait_seconds.wait_at_nxn"]), 4, kRounding);
  const std::string pair = kPairFunction;
  EXPECT_NEAR(std::stod(cells["causes|0|" + pair + "|caused_wait_seconds"]), kWaitSeconds,
              kRounding);
  EXPECT_EQ(cells["rank_functions|0|" + pair + "|self_seconds"], "6");
  EXPECT_EQ(cells.at("job|||exit_status"), "");
}

TEST(CsvExport, KeepsHostileNamesTextAndRunsNoFormula) {
  const ExportedJob job(hostile_job());
  const auto cells = table_cells("csv", job.saved(to_csv(job.profile, job.analysis)));
  for (const std::string& name : kSpelledOutNames) {
    const std::string cell = name.starts_with('=') ? "'" + name : name;
    EXPECT_TRUE(cells.contains("rank_functions|0|" + cell + "|self_seconds")) << name;
  }
  for (const auto& [key, value] : cells) {
    EXPECT_FALSE(value.starts_with('=') || key.find("|=") != std::string::npos) << key;
  }
}

TEST(FoldedExport, HasALineOfMicrosecondsForEachStack) {
  EXPECT_EQ(to_folded(synthetic_profile(imbalanced_job(4))),
            "main;exchange;MPI_Allreduce 12800000\n"
            "main;integrate 12000000\n"
            "main;md::Pair::compute(int, int) 12000000\n");
}

TEST(FoldedExport, AHostileNameStaysOneFrameOnOneLine) {
  const auto lines = lines_of(to_folded(synthetic_profile(hostile_job())));
  EXPECT_EQ(lines.size(), hostile_names().size() + 1);
  for (const std::string& line : lines) {
    EXPECT_EQ(std::ranges::count(line, ';'), line.starts_with("main;exchange") ? 2 : 1) << line;
    EXPECT_TRUE(std::ranges::all_of(line, [](char letter) { return letter >= ' '; })) << line;
  }
}

class PprofExport : public testing::Test {
 protected:
  void SetUp() override {
    if (run({"sh", "-c", "command -v go"}).status != 0) {
      GTEST_SKIP() << "go, whose pprof reads the export, is not installed";
    }
  }

  /// Each function's own milliseconds, as `go tool pprof` lists them.
  static std::map<std::string, double> flat_ms(const ExportedJob& job,
                                               const std::string& quantity) {
    const std::string listing =
        read_with({"go", "tool", "pprof", "-top", "-unit=ms", "-symbolize=none",
                   "-sample_index=" + quantity, job.saved(to_pprof(job.profile, job.analysis))});
    std::map<std::string, double> flat;
    for (const std::string& line : lines_of(listing.substr(listing.find("cum%\n") + 5))) {
      std::istringstream columns(line);
      std::string value;
      std::string name;
      columns >> value >> name >> name >> name >> name >> std::ws;
      std::getline(columns, name);
      flat[name] = std::stod(value);
    }
    return flat;
  }
};

TEST_F(PprofExport, GivesPprofTheTimesWaitsAndCauses) {
  const ExportedJob job(imbalanced_job(4));
  auto time = flat_ms(job, "time");
  EXPECT_EQ(time[kPairFunction], 1000 * kPairSeconds);
  EXPECT_NEAR(sum_with_prefix(time, ""), 1000 * job.analysis.time.core_seconds, 1);
  EXPECT_EQ(flat_ms(job, "wait")["MPI_Allreduce"], 1000 * kWaitSeconds);
  EXPECT_EQ(flat_ms(job, "caused_wait")[kPairFunction], 1000 * kWaitSeconds);
}

TEST_F(PprofExport, KeepsHostileNamesText) {
  auto time = flat_ms(ExportedJob(hostile_job()), "time");
  for (const std::string& name : kSpelledOutNames) {
    EXPECT_EQ(time[name], 3000) << name;
  }
}

TEST(CubeExport, HasTheTotalsByMetricCallPathAndRank) {
  const ExportedJob job(imbalanced_job(4));
  auto values = cube_values(job);
  const std::string pair = kPairFunction;
  EXPECT_NEAR(sum_with_prefix(values, "time|"), job.analysis.time.core_seconds, kRounding);
  EXPECT_NEAR(sum_with_prefix(values, "mpi|"), kWaitSeconds + kTransferSeconds, kRounding);
  EXPECT_NEAR(sum_with_prefix(values, "mpi_calls|"), job.analysis.sites.front().count, kRounding);
  EXPECT_NEAR(values["computation|" + pair + "|MPI Rank 0"], 6, kRounding);
  EXPECT_NEAR(values["computation|" + pair + "|MPI Rank 3"], 2, kRounding);
  EXPECT_NEAR(values.at("wait_at_nxn|MPI_Allreduce|MPI Rank 0"), 0, kRounding);
  EXPECT_NEAR(values["wait_at_nxn|MPI_Allreduce|MPI Rank 1"], 4, kRounding);
  EXPECT_NEAR(values["caused_wait|" + pair + "|MPI Rank 0"], kWaitSeconds, kRounding);
}

TEST(CubeExport, KeepsHostileNamesText) {
  auto values = cube_values(ExportedJob(hostile_job()));
  for (const std::string& name : kSpelledOutNames) {
    EXPECT_NEAR(values["computation|" + name + "|MPI Rank 0"], 2, kRounding) << name;
  }
}

TEST(CubeExport, StaysBoundedForManyRanksAndPaths) {
  SyntheticJob job = imbalanced_job(3000);
  job.filler_paths = 3000;
  const Profile profile = synthetic_profile(job);
  const std::string cube = to_cube(profile, analyse(profile));
  EXPECT_LT(cube.size(), 40'000'000U);
  EXPECT_NE(cube.find("<name>MPI Ranks 0-"), std::string::npos);
}

TEST(ProfileExports, TakeAnEmptyProfileAndOneWhosePathsFormACycle) {
  Profile cyclic = synthetic_profile(imbalanced_job());
  cyclic.mutable_paths(0)->set_parent(cyclic.paths(1).id());
  for (const Profile& profile : {Profile(), cyclic}) {
    const Analysis analysis = analyse(profile);
    EXPECT_TRUE(to_html(profile, analysis).starts_with("<!doctype html>"));
    EXPECT_TRUE(to_csv(profile, analysis).starts_with("table,"));
    EXPECT_TRUE(to_cube(profile, analysis).starts_with("anchor.xml"));
    EXPECT_TRUE(to_pprof(profile, analysis).starts_with("\x1f\x8b"));
    EXPECT_EQ(to_folded(profile).empty(), profile.paths().empty());
  }
}

}  // namespace
}  // namespace laggard::test
