#include "reducer/analysis/analysis.hpp"

#include <iterator>

#include "reducer/analysis/causes.hpp"
#include "reducer/analysis/diagnosis.hpp"
#include "reducer/analysis/efficiency.hpp"
#include "reducer/analysis/figures.hpp"
#include "reducer/analysis/tables.hpp"
#include "reducer/model/spread.hpp"

namespace laggard {
namespace {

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

std::vector<Finding> list_findings(const ProfileIndex& index, const Analysis& analysis) {
  std::vector<Finding> findings;
  const auto add = [&](std::vector<Finding> more) {
    std::ranges::move(more, std::back_inserter(findings));
  };
  add(find_deaths(index, analysis));
  const SlowHardware hardware = find_slow_hardware(index, analysis);
  add(hardware.findings);
  add(find_imbalance(index, analysis, hardware));
  add(find_overheads(analysis));
  sort_largest_first(findings, &Finding::cost_seconds);
  std::ranges::stable_sort(findings, {}, &Finding::severity);
  return findings;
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
  analysis.blame = assign_blame(index, {.region = {},
                                        .elapsed_seconds = analysis.job.elapsed_seconds,
                                        .time = analysis.time,
                                        .ranks = analysis.job.ranks_reporting});
  analysis.findings = list_findings(index, analysis);
  analysis.notices = list_notices(profile, analysis);
  analysis.verdict = reach_verdict(analysis);
  return analysis;
}

}  // namespace laggard
