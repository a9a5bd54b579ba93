#include <fmt/format.h>

#include "exporters/common/escape.hpp"
#include "exporters/html/page_data.hpp"
#include "reducer/analysis/figures.hpp"
#include "reducer/findings/phrases.hpp"

namespace laggard::page {
namespace {

// Longer tables are of no use on a page, and the JSON and CSV have all rows.
constexpr std::size_t kMaxTableRows = 2000;

template <typename Row, typename Convert>
Json list_of(const std::vector<Row>& rows, Convert convert) {
  Json::array_t list;
  for (std::size_t row = 0; row < std::min(rows.size(), kMaxTableRows); ++row) {
    list.emplace_back(convert(rows[row]));
  }
  return list;
}

template <typename Number>
Json or_null(const std::optional<Number>& value) {
  return value ? Json(*value) : Json();
}

std::string place_in_source(const std::string& file, std::uint32_t line) {
  return printable(line == 0 ? file : fmt::format("{}:{}", file, line));
}

Json range_data(const Range& range) {
  return {{"min", range.min}, {"mean", range.mean},        {"max", range.max},
          {"sum", range.sum}, {"minRank", range.min_rank}, {"maxRank", range.max_rank}};
}

Json job_data(const JobSummary& job) {
  constexpr std::array kStates{"running", "completed", "failed", "killed"};
  return {{"state", Job::State_IsValid(job.state) ? kStates.at(job.state) : "unknown"},
          {"id", printable(job.id)},
          {"name", printable(job.name)},
          {"command", list_of(job.command, printable)},
          {"exitStatus", or_null(job.exit_status)},
          {"ending", printable(job.ending)},
          {"ranks", job.ranks},
          {"waitsMeasured", job.waits_measured},
          {"pausedSeconds", job.paused_seconds},
          {"instructionCounter", or_null(instruction_counter(job.counters))},
          {"cycleCounter", or_null(cycle_counter(job.counters))},
          {"ranksReporting", job.ranks_reporting},
          {"nodes", job.nodes},
          {"startSeconds", to_seconds(job.start_ns)},
          {"elapsedSeconds", job.elapsed_seconds},
          {"mpiLibrary", printable(job.mpi_library)},
          {"version", printable(job.laggard_version)},
          {"counters", list_of(job.counters, printable)},
          {"sampleRateHz", job.sample_rate_hz},
          {"ticksPerSecond", job.ticks_per_second},
          {"clockErrorSeconds", job.clock_error_seconds}};
}

Json finding_data(const Finding& finding, FunctionNumbers& numbers) {
  constexpr std::array kSeverities{"error", "cost", "note"};
  return {{"kind", printable(finding.kind)},
          {"severity", kSeverities.at(static_cast<std::size_t>(finding.severity))},
          {"ranks", format_ranks(finding.ranks)},
          {"message", printable(finding.message)},
          {"costSeconds", finding.cost_seconds},
          {"errorSeconds", finding.error_seconds},
          {"evidence", list_of(finding.evidence, printable)},
          {"advice", printable(finding.advice)},
          {"prediction", printable(finding.prediction)},
          {"function", numbers.number_of(finding.function)}};
}

Json efficiency_data(const Efficiency& efficiency) {
  return {{"parallel", or_null(efficiency.parallel)},
          {"hybrid", or_null(efficiency.hybrid_parallel)},
          {"loadBalance", or_null(efficiency.load_balance)},
          {"betweenNodes", or_null(efficiency.load_balance_between_nodes)},
          {"withinNodes", or_null(efficiency.load_balance_within_nodes)},
          {"communication", or_null(efficiency.communication)},
          {"serialisation", or_null(efficiency.serialisation)},
          {"transfer", or_null(efficiency.transfer)}};
}

Json thread_data(const ThreadEfficiency& threads) {
  return {{"count", threads.threads},
          {"openmp", threads.openmp},
          {"serial", threads.serial},
          {"region", threads.region}};
}

Json stack_data(const StackSummary& stack) {
  return {{"ranks", name_ranks(stack.ranks)},
          {"frames", list_of(stack.frames, [](const std::string& frame) {
             return printable(short_name(frame));
           })}};
}

Json time_data(const TimeSplit& time) {
  Json::array_t kinds;
  for (int kind = 0; kind < WaitKind_ARRAYSIZE; ++kind) {
    kinds.push_back({{"name", words_of(static_cast<WaitKind>(kind))},
                     {"seconds", time.waits.by_kind.at(kind)}});
  }
  return {{"core", time.core_seconds},          {"useful", time.useful_seconds.sum},
          {"runtime", time.runtime_seconds},    {"waiting", time.waits.total},
          {"unsplit", time.waits.unattributed}, {"transfer", time.transfer_seconds},
          {"waitKinds", std::move(kinds)}};
}

Json cause_data(const CauseSummary& cause, FunctionNumbers& numbers) {
  return {{"function", numbers.number_of(cause.function_id)},
          {"ranks", format_ranks(cause.ranks)},
          {"hasMoreRanks", cause.has_more_ranks},
          {"seconds", cause.caused_wait_seconds},
          {"errorSeconds", cause.error_seconds},
          {"propagatedSeconds", cause.propagated_seconds},
          {"blocked", cause.blocked},
          {"slowdown", or_null(cause.slowdown)},
          {"waitCall", printable(cause.wait_call)},
          {"waitKind", words_of(cause.wait_kind)},
          {"balancedSeconds", cause.balanced_elapsed_seconds}};
}

Json function_data(const FunctionSummary& function, FunctionNumbers& numbers) {
  return {
      {"function", numbers.number_of(function.id)},
      {"module", printable(function.module)},
      {"file", printable(function.file)},
      {"seconds", range_data(function.self_seconds)},
      {"errorSeconds", function.error_seconds},
      {"blockedSeconds", function.blocked_seconds},
      {"counters", list_of(function.counters, or_null<double>)},
      {"ipc", or_null(function.ipc)},
      {"criticalSeconds", or_null(function.critical_seconds)},
      {"lines", list_of(function.lines, [](const HotLine& line) {
         return Json{{"place", place_in_source(line.file, line.line)}, {"seconds", line.seconds}};
       })}};
}

Json site_data(const SiteSummary& site) {
  return {{"call", printable(site.call)},
          {"caller", printable(short_name(site.function))},
          {"place", place_in_source(site.file, site.line)},
          {"count", site.count},
          {"bytes", site.bytes},
          {"seconds", site.seconds.sum},
          {"estimated", site.seconds_estimated},
          {"waiting", site.waits.total},
          {"unsplit", site.waits.unattributed}};
}

Json region_data(const RegionSummary& region, FunctionNumbers& numbers) {
  const auto& causes = region.blame.causes;
  return {{"name", printable(region.name)},
          {"visits", region.visits},
          {"seconds", region.elapsed_seconds.mean},
          {"efficiency", efficiency_data(region.efficiency)},
          {"cause", numbers.number_of(causes.empty() ? 0 : causes.front().function_id)}};
}

}  // namespace

Json summary_data(const Analysis& analysis, FunctionNumbers& numbers) {
  const auto numbered = [&](const auto& rows, auto convert) {
    return list_of(rows, [&](const auto& row) { return convert(row, numbers); });
  };
  Json data;
  data["job"] = job_data(analysis.job);
  data["verdict"] = {{"headline", printable(analysis.verdict.headline)},
                     {"isAlarm", analysis.verdict.is_alarm},
                     {"cause", list_of(analysis.verdict.cause, printable)},
                     {"prediction", printable(analysis.verdict.prediction)}};
  data["findings"] = numbered(analysis.findings, finding_data);
  data["notices"] = list_of(analysis.notices, printable);
  data["efficiency"] = efficiency_data(analysis.efficiency);
  data["threads"] = analysis.threads ? thread_data(*analysis.threads) : Json();
  data["stacks"] = list_of(analysis.stacks, stack_data);
  data["time"] = time_data(analysis.time);
  data["counters"] = list_of(analysis.counters, or_null<double>);
  data["idealNetworkSeconds"] =
      analysis.critical_path ? Json(analysis.critical_path->ideal_network_elapsed_seconds) : Json();
  data["causes"] = numbered(analysis.blame.causes, cause_data);
  data["unexplainedSeconds"] = analysis.blame.unexplained_seconds;
  data["functions"] = numbered(analysis.functions, function_data);
  data["functionCount"] = analysis.functions.size();
  data["calls"] =
      list_of(analysis.calls, [](const CallSummary& call) { return printable(call.call); });
  data["sites"] = list_of(analysis.sites, site_data);
  data["siteCount"] = analysis.sites.size();
  data["regions"] = numbered(analysis.regions, region_data);
  return data;
}

}  // namespace laggard::page
