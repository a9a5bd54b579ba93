#include <fmt/format.h>

#include <cctype>
#include <set>

#include "reducer/analysis/diagnosis.hpp"
#include "reducer/analysis/figures.hpp"
#include "reducer/findings/phrases.hpp"

namespace laggard {
namespace {

constexpr std::size_t kHostsNamed = 2;
constexpr double kBalancedFrom = 0.9;
constexpr double kDoubtfulShare = 0.05;

// Empty for a job that is running or has completed.
std::string ending_sentence(const JobSummary& job) {
  if (job.state != Job::FAILED && job.state != Job::KILLED) {
    return "";
  }
  std::string text = job.state == Job::FAILED ? "This job failed" : "This job was killed";
  text += " after " + format_seconds(job.elapsed_seconds);
  if (job.exit_status) {
    text += fmt::format(", with exit status {}", *job.exit_status);
  }
  return text + ". " + (job.ending.empty() ? "" : job.ending + " ");
}

std::string core_share(const Analysis& analysis, double seconds) {
  return format_percent(std::min(1.0, share_of(seconds, analysis.time.core_seconds)));
}

bool is_waiting_in_doubt(const TimeSplit& time) {
  return time.waits.unattributed >= kDoubtfulShare * time.core_seconds &&
         time.waits.unattributed > 0;
}

std::string doubt_sentence(const Analysis& analysis) {
  return is_waiting_in_doubt(analysis.time)
             ? fmt::format(" Another {} may be.",
                           core_share(analysis, analysis.time.waits.unattributed))
             : "";
}

const char* judgement_without_loss(const Analysis& analysis) {
  if (analysis.job.elapsed_seconds < kShortestJudgedSeconds) {
    return "This job is too short to judge";
  }
  const bool is_balanced = analysis.efficiency.load_balance.value_or(0) >= kBalancedFrom &&
                           !is_waiting_in_doubt(analysis.time);
  return is_balanced ? "This job is balanced" : "No culprit stands out in this job";
}

std::string headline_without_loss(const Analysis& analysis) {
  const TimeSplit& time = analysis.time;
  const std::string useful = core_share(analysis, time.useful_seconds.sum);
  if (analysis.job.ranks_reporting == 0) {
    return "No rank has reported.";
  }
  if (analysis.job.ranks == 1) {
    return fmt::format("This job's one rank waits for no other: {} of its time is useful.", useful);
  }
  const std::string waiting =
      analysis.job.waits_measured
          ? fmt::format(", and {} is lost to waiting", core_share(analysis, time.waits.total))
          : "";
  return fmt::format("{}: {} of its core time is useful{}.{}", judgement_without_loss(analysis),
                     useful, waiting, doubt_sentence(analysis));
}

std::string headline_with_loss(const Analysis& analysis, const Finding& largest) {
  const TimeSplit& time = analysis.time;
  const std::string waiting = core_share(analysis, time.waits.total);
  if (largest.kind == "communication_bound" || largest.kind == "io_bound") {
    return fmt::format("This job is bound by {}: {} of its core time is transfer, {} waiting.",
                       largest.kind == "io_bound" ? "MPI-IO" : "communication",
                       core_share(analysis, time.transfer_seconds), waiting);
  }
  if (largest.kind == "cpu_contention") {
    return fmt::format("This job is short of CPUs, and {} of its core time is lost to waiting.{}",
                       waiting, doubt_sentence(analysis));
  }
  if (largest.kind.find("thread") != std::string::npos) {
    const double share = analysis.threads ? 1 - analysis.threads->openmp : 0;
    return fmt::format(
        "{} of this job's core time is lost among its threads, and {} is spent in MPI.",
        core_share(analysis, std::max(largest.cost_seconds, share * time.useful_seconds.sum)),
        core_share(analysis, time.mpi_seconds));
  }
  if (time.runtime_seconds > time.waits.total) {
    return fmt::format("{} of this job's core time goes to waiting and transfer outside MPI.",
                       core_share(analysis, time.runtime_seconds));
  }
  if (!analysis.job.waits_measured) {
    return fmt::format("{} of this job's core time is spent in MPI.",
                       core_share(analysis, time.mpi_seconds));
  }
  return fmt::format("{} of this job's core time is lost to waiting.{}", waiting,
                     doubt_sentence(analysis));
}

}  // namespace

std::string capitalised(std::string text) {
  if (!text.empty()) {
    text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  }
  return text;
}

std::string name_ranks_and_hosts(const ProfileIndex& index, const RankSet& ranks) {
  std::set<std::string_view> hosts;
  for (const RankId rank : ranks) {
    hosts.insert(index.host_of(rank));
  }
  if (hosts.empty() || hosts.size() > kHostsNamed || hosts.contains("")) {
    return name_ranks(ranks);
  }
  std::string list;
  for (const std::string_view host : hosts) {
    list.append(list.empty() ? "" : ", ").append(host);
  }
  return fmt::format("{} ({})", name_ranks(ranks), list);
}

bool is_alarm(const Finding& finding) {
  return finding.severity == Severity::kError || finding.kind == "stall";
}

Verdict reach_verdict(const Analysis& analysis) {
  Verdict verdict;
  verdict.headline = ending_sentence(analysis.job);
  if (analysis.findings.empty() || analysis.findings.front().severity == Severity::kNote) {
    verdict.headline += headline_without_loss(analysis);
    return verdict;
  }
  const Finding& first = analysis.findings.front();
  verdict.tells_first_finding = true;
  verdict.prediction = first.prediction;
  verdict.is_alarm = is_alarm(first);
  if (verdict.is_alarm) {
    verdict.headline += first.message;
    verdict.cause = first.evidence;
    return verdict;
  }
  verdict.headline += headline_with_loss(analysis, first);
  verdict.cause = {first.message};
  if (!first.evidence.empty()) {
    verdict.cause.push_back(first.evidence.front());
  }
  return verdict;
}

}  // namespace laggard
