#include "reducer/threads/thread_analysis.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "reducer/findings/phrases.hpp"
#include "reducer/model/spread.hpp"

namespace laggard {
namespace {

constexpr double kLeastShareOfRun = 0.05;
constexpr double kLeastSecondsOnARank = 0.1;  // ten samples
constexpr std::size_t kMostFindingsOfAKind = 3;

double seconds_of(const Profile& profile, ThreadTime::Kind kind) {
  double seconds = 0;
  for (const ThreadTime& row : profile.thread_times()) {
    seconds += row.kind() == kind ? row.seconds().sum() : 0;
  }
  return seconds;
}

/// The rank that suffers most, where it stands out. A spread names no others.
RankSet ranks_standing_out(const Spread& seconds, std::uint32_t ranks) {
  const bool stands_out = ranks == 1 || seconds.max() > 1.5 * mean_of(seconds, ranks);
  return stands_out ? RankSet{static_cast<RankId>(seconds.max_rank())} : RankSet();
}

Finding describe_loss(const ThreadTime& row, const std::string& function, double share) {
  const std::string part = format_percent(share);
  switch (row.kind()) {
    case ThreadTime::IMBALANCE:
      return {.kind = "thread_imbalance",
              .message = fmt::format("Threads wait at barriers for {} of their time, because {} "
                                     "takes longer on some threads than on others.",
                                     part, function),
              .advice = "Share its work more evenly, for instance with schedule(dynamic)."};
    case ThreadTime::BARRIER:
      return {.kind = "thread_imbalance",
              .message = fmt::format("Threads wait at barriers in {} for {} of their time, though "
                                     "no thread has more work over the whole run.",
                                     function, part),
              .advice =
                  "Use fewer and larger parallel regions, or nowait, and see that each thread has "
                  "a core to itself."};
    case ThreadTime::LOCK:
      return {.kind = "thread_lock_contention",
              .message = fmt::format(
                  "Threads wait for locks or critical sections in {} for {} of their time.",
                  function, part),
              .advice = "Hold the lock for less, or use a reduction or data private to a thread."};
    case ThreadTime::SERIAL:
      return {.kind = "idle_threads",
              .message = fmt::format("Threads are idle for {} of their time, while {} runs on one.",
                                     part, function),
              .advice = "Parallelise it, or run more ranks with fewer threads each."};
    default:
      // Its cost is in the time in MPI, which other findings price.
      return {.kind = "idle_threads",
              .severity = Severity::kNote,
              .message = fmt::format("Threads are idle for {} of their time, while {} is in MPI.",
                                     part, function),
              .advice = "Overlap that communication with the other threads' work."};
  }
}

Finding describe_crowding(const ThreadTime& row) {
  const double lost_share = 1 - static_cast<double>(row.cpus()) / std::max(row.threads(), 1U);
  return {
      .kind = "thread_pinning",
      .ranks = row.seconds().count() == 1 ? RankSet{static_cast<RankId>(row.seconds().max_rank())}
                                          : RankSet(),
      .message = fmt::format("{} are pinned to {} on {}, and take turns to run.",
                             count_of(row.threads(), "OpenMP thread"), count_of(row.cpus(), "CPU"),
                             count_of(row.seconds().count(), "rank")),
      .cost_seconds = std::max(lost_share, 0.0) * row.seconds().sum(),
      .advice =
          "Give each rank a core for each thread (srun --cpus-per-task, mpirun --map-by "
          "slot:PE=N), and check OMP_PLACES and OMP_PROC_BIND."};
}

}  // namespace

std::optional<ThreadEfficiency> thread_efficiency(const Profile& profile) {
  const double threaded_seconds = seconds_of(profile, ThreadTime::OUTSIDE_MPI);
  if (!(threaded_seconds > 0)) {
    return std::nullopt;
  }
  ThreadEfficiency efficiency{.barrier_seconds = seconds_of(profile, ThreadTime::IMBALANCE) +
                                                 seconds_of(profile, ThreadTime::BARRIER),
                              .lock_seconds = seconds_of(profile, ThreadTime::LOCK),
                              .serial_idle_seconds = seconds_of(profile, ThreadTime::SERIAL),
                              .mpi_idle_seconds = seconds_of(profile, ThreadTime::IDLE_IN_MPI)};
  for (const ThreadTime& row : profile.thread_times()) {
    efficiency.threads = std::max(efficiency.threads, row.threads());
  }
  // Ranks without threads lose nothing to OpenMP, and count all the same.
  const double outside_mpi = std::max(threaded_seconds, profile.totals().useful_seconds().sum());
  const auto left_after = [outside_mpi](double lost) {
    return std::clamp(1 - lost / outside_mpi, 0.0, 1.0);
  };
  efficiency.serial = left_after(efficiency.serial_idle_seconds);
  efficiency.openmp = left_after(efficiency.serial_idle_seconds + efficiency.barrier_seconds +
                                 efficiency.lock_seconds);
  efficiency.region = efficiency.serial > 0 ? efficiency.openmp / efficiency.serial : 1;
  return efficiency;
}

std::vector<Finding> thread_findings(const ProfileIndex& index) {
  const Totals& totals = index.profile().totals();
  const double rank_seconds = totals.useful_seconds().sum() + totals.mpi_seconds().sum();
  std::vector<const ThreadTime*> rows;
  for (const ThreadTime& row : index.profile().thread_times()) {
    const bool is_costly = rank_seconds > 0 && row.function() != 0 &&
                           row.seconds().sum() >= kLeastShareOfRun * rank_seconds &&
                           row.seconds().max() >= kLeastSecondsOnARank;
    if (row.kind() == ThreadTime::CROWDED || is_costly) {
      rows.push_back(&row);
    }
  }
  std::ranges::stable_sort(rows, std::greater(),
                           [](const ThreadTime* row) { return row->seconds().sum(); });

  std::vector<Finding> findings;
  for (const ThreadTime* row : rows) {
    if (row->kind() == ThreadTime::CROWDED) {
      findings.push_back(describe_crowding(*row));
      continue;
    }
    const Spread& seconds = row->seconds();
    Finding finding = describe_loss(*row, short_name(index.function_name(row->function())),
                                    std::min(1.0, seconds.sum() / rank_seconds));
    finding.function = row->function();
    finding.ranks = ranks_standing_out(seconds, totals.ranks());
    finding.cost_seconds = finding.severity == Severity::kCost ? seconds.sum() : 0;
    finding.evidence = {fmt::format(
        "Estimated from samples of up to {} a rank. Rank {} loses most: {} a thread.",
        count_of(row->threads(), "thread"), seconds.max_rank(), format_seconds(seconds.max()))};
    if (static_cast<std::size_t>(std::ranges::count(findings, finding.kind, &Finding::kind)) <
        kMostFindingsOfAKind) {
      findings.push_back(std::move(finding));
    }
  }
  return findings;
}

}  // namespace laggard
