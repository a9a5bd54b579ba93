#include "reducer/threads/runtime_analysis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "reducer/findings/phrases.hpp"
#include "reducer/model/spread.hpp"

namespace laggard {
namespace {

constexpr double kLeastShareInRuntime = 0.1;
constexpr double kLeastShareOfCause = 0.02;
constexpr double kLeastSecondsInRuntime = 0.1;  // ten samples

struct RuntimeWording {
  Activity activity;
  const char* kind;
  const char* doing;
  const char* advice;
};

constexpr std::array kRuntimeWordings{
    RuntimeWording{RUNTIME_SYNC, "runtime_wait", "waiting at the runtime's barriers and locks",
                   "Synchronise less often, and see whether the slow rank changes between steps."},
    RuntimeWording{RUNTIME_REMOTE, "remote_access", "reading and writing other ranks' memory",
                   "Move data in fewer and larger pieces, or overlap that with work."},
    RuntimeWording{GPU_WAIT, "gpu_wait", "waiting for a GPU",
                   "Give the CPU work meanwhile, or profile the kernels with the GPU's own tools."},
};

struct RuntimeTime {
  double seconds = 0;
  const PathTime* largest = &PathTime::default_instance();
};

RuntimeTime runtime_time_of(const Profile& profile, Activity activity) {
  RuntimeTime time;
  for (const PathTime& row : profile.path_times()) {
    if (row.activity() == activity) {
      time.seconds += row.seconds().sum();
      time.largest = row.seconds().sum() > time.largest->seconds().sum() ? &row : time.largest;
    }
  }
  // Paths hold all threads, and a rank's time only its main one.
  time.seconds = std::min(time.seconds, profile.totals().runtime_seconds());
  return time;
}

std::string place_of(const ProfileIndex& index, const PathTime& row) {
  return fmt::format("{}, called from {}",
                     short_name(index.function_name(index.path(row.path()).function())),
                     short_name(index.function_name(index.owner_of(row.path()))));
}

/// Nothing tells whom a rank waits for inside such a runtime, so this compares totals over the run.
std::vector<Finding> causes_of_runtime_wait(const ProfileIndex& index, const RuntimeTime& waiting,
                                            double core_seconds) {
  const std::uint32_t ranks = index.profile().totals().ranks();
  std::vector<Finding> causes;
  for (const FunctionTime& row : index.profile().function_times()) {
    const Spread& seconds = row.seconds();
    if (ranks < 2 || row.samples() == 0) {
      continue;
    }
    const double others = (seconds.sum() - seconds.max()) / (ranks - 1);
    const double sample_seconds = seconds.sum() / static_cast<double>(row.samples());
    const double error = std::sqrt((seconds.max() + others) * sample_seconds);
    // The largest of many ranks lies that many errors above their mean by chance alone.
    const double noise = (3 + std::sqrt(2 * std::log(ranks - 1))) * error;
    const double cost = (seconds.max() - others) * (ranks - 1);
    if (seconds.max() - others > noise && cost > kLeastShareOfCause * core_seconds) {
      causes.push_back(
          {.kind = "load_imbalance",
           .ranks = {static_cast<RankId>(seconds.max_rank())},
           .message = fmt::format("{} takes {} on rank {}, and {} on the other ranks.",
                                  short_name(index.function_name(row.function())),
                                  format_seconds(seconds.max()), seconds.max_rank(),
                                  format_seconds(others)),
           .cost_seconds = cost,
           .error_seconds = error * (ranks - 1),
           .evidence = {fmt::format("Ranks wait most in {}.", place_of(index, *waiting.largest)),
                        "This is estimated from totals over the run, not from each wait."},
           .advice = "Share this work more evenly among the ranks.",
           .function = row.function()});
    }
  }
  std::ranges::stable_sort(causes, std::greater(), &Finding::cost_seconds);
  double left = waiting.seconds;
  for (Finding& cause : causes) {
    cause.cost_seconds = std::min(cause.cost_seconds, left);
    left -= cause.cost_seconds;
  }
  std::erase_if(causes, [core_seconds](const Finding& cause) {
    return cause.cost_seconds <= kLeastShareOfCause * core_seconds;
  });
  return causes;
}

}  // namespace

std::vector<Finding> runtime_findings(const ProfileIndex& index) {
  const Totals& totals = index.profile().totals();
  const double core_seconds =
      totals.useful_seconds().sum() + totals.mpi_seconds().sum() + totals.runtime_seconds();
  const double least = std::max(kLeastShareInRuntime * core_seconds, kLeastSecondsInRuntime);
  std::vector<Finding> findings;
  for (const RuntimeWording& wording : kRuntimeWordings) {
    const RuntimeTime time = runtime_time_of(index.profile(), wording.activity);
    double unexplained = time.seconds;
    if (wording.activity == RUNTIME_SYNC && time.seconds >= least) {
      for (Finding& cause : causes_of_runtime_wait(index, time, core_seconds)) {
        unexplained -= cause.cost_seconds;
        findings.push_back(std::move(cause));
      }
    }
    if (unexplained >= least) {
      findings.push_back(
          {.kind = wording.kind,
           .message = fmt::format("Ranks spend an estimated {} of their time {}.",
                                  format_percent(time.seconds / core_seconds), wording.doing),
           .cost_seconds = unexplained,
           .evidence = {fmt::format("The largest part, {}, is in {}.",
                                    format_seconds(time.largest->seconds().sum()),
                                    place_of(index, *time.largest))},
           .advice = wording.advice,
           .function = index.owner_of(time.largest->path())});
    }
  }
  return findings;
}

}  // namespace laggard
