#include "reducer/analysis/analysis.hpp"

#include <cmath>
#include <iterator>

#include "reducer/analysis/causes.hpp"
#include "reducer/analysis/diagnosis.hpp"
#include "reducer/analysis/efficiency.hpp"
#include "reducer/analysis/figures.hpp"
#include "reducer/analysis/tables.hpp"
#include "reducer/checks/checks.hpp"
#include "reducer/model/spread.hpp"
#include "reducer/threads/runtime_analysis.hpp"

namespace laggard {
namespace {

constexpr std::size_t kStackGroups = 64;

JobSummary summarise_job(const Job& job, const Totals& totals) {
  const bool has_ranks = totals.ranks() > 0;
  return {.state = job.state(),
          .id = job.id(),
          .name = job.name(),
          .command = {job.command().begin(), job.command().end()},
          .exit_status = job.has_exit_status() ? std::optional(job.exit_status()) : std::nullopt,
          .ending = job.ending(),
          .ranks = std::max(totals.world_size(), totals.ranks()),
          .ranks_reporting = totals.ranks(),
          // An agent may have been started on a node that the job then did not use.
          .nodes = totals.ranks() < totals.world_size()
                       ? std::max(job.expected_nodes(), totals.nodes())
                       : totals.nodes(),
          .nodes_reporting = totals.nodes(),
          .start_ns = totals.start_ns(),
          .elapsed_seconds =
              has_ranks ? std::max(0.0, seconds_between(totals.start_ns(), totals.end_ns())) : 0,
          .paused_seconds = share_of(totals.paused_seconds(), totals.ranks()),
          .mpi_library = totals.mpi_library(),
          .laggard_version = job.laggard_version(),
          .counters = {job.counters().begin(), job.counters().end()},
          .sample_rate_hz = job.sample_rate_hz(),
          .ticks_per_second = totals.ticks_per_second(),
          .waits_measured = totals.ticks_per_second() > 0 || total_of(totals.waits()) > 0,
          .clock_error_seconds = totals.clock_error_seconds()};
}

void append(std::vector<Finding>& findings, std::vector<Finding> more) {
  std::ranges::move(more, std::back_inserter(findings));
}

// A death explains the hang that follows it, unless the rank was ended because of the hang.
bool is_death_an_effect(const Finding& death, const std::vector<Finding>& checks,
                        const JobSummary& job) {
  return job.state == Job::KILLED || std::ranges::any_of(checks, [&](const Finding& check) {
           return check.severity == Severity::kError &&
                  std::ranges::count(check.ranks, death.ranks.front()) > 0;
         });
}

bool was_ended_in_deadlock(const Finding& death, const std::vector<Finding>& checks,
                           const JobSummary& job) {
  return job.state == Job::KILLED && std::ranges::any_of(checks, [&](const Finding& check) {
           return check.kind == "deadlock" &&
                  std::ranges::count(check.ranks, death.ranks.front()) > 0;
         });
}

// Totals over the run name a function only where the waits in MPI have not, and then say more than
// that one rank is busier.
void add_runtime_findings(const ProfileIndex& index, std::vector<Finding>& findings) {
  for (Finding& added : runtime_findings(index)) {
    const auto same_with = [&added](FunctionId function) {
      return [&added, function](const Finding& known) {
        return known.kind == added.kind && known.function == function;
      };
    };
    if (std::ranges::none_of(findings, same_with(added.function))) {
      std::erase_if(findings, same_with(0));
      findings.push_back(std::move(added));
    }
  }
}

std::vector<Finding> list_findings(const ProfileIndex& index, const Analysis& analysis) {
  std::vector<Finding> findings = find_check_findings(index);
  if (const std::optional<Finding> death = find_first_death(index, analysis);
      death && !was_ended_in_deadlock(*death, findings, analysis.job)) {
    const bool is_effect = is_death_an_effect(*death, findings, analysis.job);
    findings.insert(is_effect ? findings.end() : findings.begin(), *death);
  }
  const SlowHardware hardware = find_slow_hardware(index, analysis);
  append(findings, hardware.findings);
  append(findings, find_imbalance(index, analysis, hardware));
  append(findings, find_overheads(analysis));
  append(findings, thread_findings(index));
  add_runtime_findings(index, findings);
  if (std::ranges::count(findings, "thread_pinning", &Finding::kind) > 0) {
    std::erase_if(findings, [](const Finding& effect) { return effect.kind == "cpu_contention"; });
  }
  if (analysis.job.elapsed_seconds < kShortestJudgedSeconds) {
    std::erase_if(findings, [](const Finding& finding) {
      return finding.severity == Severity::kCost && finding.function == 0;
    });
  }
  sort_largest_first(findings, [](const Finding& finding) {
    return is_alarm(finding) ? HUGE_VAL : finding.cost_seconds;
  });
  std::ranges::stable_sort(findings, {}, &Finding::severity);
  return findings;
}

std::vector<StackSummary> summarise_stacks(const ProfileIndex& index) {
  std::vector<StackSummary> stacks;
  if (index.profile().job().state() == Job::COMPLETED) {
    return stacks;
  }
  for (StackGroup& group : current_stacks(index.profile())) {
    if (group.path != 0 && stacks.size() < kStackGroups) {
      stacks.push_back({std::move(group.ranks), frames_of(index, group.path)});
    }
  }
  return stacks;
}

}  // namespace

Analysis analyse(const Profile& profile) {
  const ProfileIndex index(profile);
  Analysis analysis;
  analysis.job = summarise_job(profile.job(), profile.totals());
  analysis.counters = counters_of(profile.totals().counters(), profile);
  analysis.ipc = ipc_of(analysis.counters, analysis.job.counters);
  add_time_and_efficiency(profile, analysis);
  add_tables(index, analysis);
  analysis.blame = assign_blame(index, {.regions = {},
                                        .elapsed_seconds = analysis.job.elapsed_seconds,
                                        .time = analysis.time,
                                        .ranks = analysis.job.ranks_reporting});
  analysis.findings = list_findings(index, analysis);
  analysis.stacks = summarise_stacks(index);
  analysis.notices = list_notices(profile, analysis);
  analysis.verdict = reach_verdict(analysis);
  return analysis;
}

}  // namespace laggard
