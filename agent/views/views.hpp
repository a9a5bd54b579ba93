#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "reducer/model/profile.pb.h"

// The commands that read results. They write to standard output, return the exit status, and throw
// std::runtime_error with a message for the user.
namespace laggard {

struct ReportOptions {
  std::filesystem::path folder;
  std::string format = "text";
  std::filesystem::path output;  ///< empty for standard output
  bool full = false;             ///< text: all findings and longer tables, instead of one screen
};

/// The values that ReportOptions::format takes.
std::vector<std::string> report_formats();

int run_report(const ReportOptions& options);

struct TopOptions {
  std::filesystem::path folder;
  double refresh_seconds = 1;
  bool once = false;  ///< print one frame; implied when the output is no terminal
};

/// Returns when the job ends or the user quits.
int run_top(const TopOptions& options);

struct DiffOptions {
  std::vector<std::filesystem::path> folders;  ///< two or more; the first is the baseline
  std::string format = "text";                 ///< or json
  std::optional<double> fail_above_percent;    ///< the slowdown that counts as a regression
};

inline constexpr int kRegressionStatus = 3;

int run_diff(const DiffOptions& options);

struct JobEnding {
  Job::State state = Job::COMPLETED;
  std::optional<int> exit_status;
  std::string words;  ///< such as "Slurm ended it at its time limit."; may be empty
};

/// Call once the agents are gone. Stamps the result with the ending, writes summary.txt and
/// report.html, and returns the summary. If only the writing fails, the summary says so. It throws
/// if the folder holds no profile (see has_result).
std::string finish_result(const std::filesystem::path& folder, const JobEnding& ending);

}  // namespace laggard
