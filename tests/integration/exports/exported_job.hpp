#pragma once

#include <gtest/gtest.h>

#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "reducer/analysis/analysis.hpp"
#include "tests/support/command.hpp"
#include "tests/synthetic_timeline/synthetic_timeline.hpp"

namespace laggard::test {

// What imbalanced_job(4) adds up to, in seconds over all ranks.
inline constexpr const char* kPairFunction = "md::Pair::compute(int, int)";
inline constexpr double kPairSeconds = 6 + 3 * 2;
inline constexpr double kIntegrateSeconds = 4 * 3;
inline constexpr double kWaitSeconds = 3 * 4;
inline constexpr double kTransferSeconds = 4 * 0.2;
inline constexpr double kCoreSeconds = 4 * 9.2;

/// How hostile_names() read once they are printable.
inline const std::vector<std::string> kSpelledOutNames{
    "</script><script>alert(1)</script>",
    R"(say "hi", it's a back\slash)",
    R"(two\x0alines\x0d\x0a)",
    "=SUM(A1:A9)",
    R"(\x1b[2J\x1b]0;title\x07)",
    R"(bad\xff\xc0\xaf bytes\xed\xa0\x80\xe2\x82)"};

struct ExportedJob {
  explicit ExportedJob(const SyntheticJob& job, int ticks_per_second = 1000)
      : profile(profile_with_timeline(job, ticks_per_second)), analysis(analyse(profile)) {}

  [[nodiscard]] std::string saved(const std::string& contents) const {
    write_file(folder / "export", contents);
    return folder / "export";
  }

  Profile profile;
  Analysis analysis;
  TemporaryFolder folder;
};

inline std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    lines.push_back(line);
  }
  return lines;
}

/// What a reader prints, once it has ended without complaint.
inline std::string read_with(const Words& command) {
  const Outcome outcome = run(command);
  EXPECT_EQ(outcome.status, 0) << outcome;
  return outcome.out;
}

inline double sum_with_prefix(const std::map<std::string, double>& totals,
                              const std::string& prefix) {
  double sum = 0;
  for (const auto& [name, value] : totals) {
    sum += name.starts_with(prefix) ? value : 0;
  }
  return sum;
}

}  // namespace laggard::test
