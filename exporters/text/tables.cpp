#include "exporters/text/tables.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "exporters/common/escape.hpp"
#include "reducer/analysis/figures.hpp"
#include "reducer/findings/phrases.hpp"

namespace laggard {
namespace {

constexpr std::size_t kNameCellWidth = 28;

std::string seconds_cell(const std::optional<double>& seconds) {
  return seconds ? format_seconds(*seconds) : "";
}

std::string ipc_cell(const std::optional<double>& ipc) {
  return ipc ? format_ratio(ipc) : "";
}

std::string wait_cell(const Analysis& analysis, double seconds) {
  return analysis.job.waits_measured ? format_seconds(seconds) : "";
}

std::string time_cell(double seconds, bool is_estimate) {
  return (is_estimate ? "~" : "") + format_seconds(seconds);
}

std::string name_cell(std::string_view text) {
  return clip(printable(text), kNameCellWidth);
}

}  // namespace

Table function_table(const Analysis& analysis, std::size_t rows) {
  Table table({analysis.threads ? "Function (sampled, a rank's threads summed)"
                                : "Function (sampled, per rank)",
               "min", "mean", "max", "max on", "critical path", "IPC", "causes waiting"});
  const std::vector<CauseSummary>& causes = analysis.blame.causes;
  for (const FunctionSummary& function : first_of(analysis.functions, rows)) {
    const Range& seconds = function.self_seconds;
    const auto cause = std::ranges::find(causes, function.id, &CauseSummary::function_id);
    table.add({short_name(function.name), format_seconds(seconds.min), format_seconds(seconds.mean),
               format_seconds(seconds.max), fmt::format("rank {}", seconds.max_rank),
               seconds_cell(function.critical_seconds), ipc_cell(function.ipc),
               cause == causes.end() ? "" : format_seconds(cause->caused_wait_seconds)});
  }
  return table;
}

Table cause_table(const Analysis& analysis, std::size_t rows) {
  Table table({"Cause of waiting", "ranks", "cost", "error", "of core time", "awaited in"});
  for (const CauseSummary& cause : first_of(analysis.blame.causes, rows)) {
    table.add({short_name(cause.function) + (cause.blocked ? " (blocked)" : ""),
               name_cell(format_ranks(cause.ranks)), format_seconds(cause.caused_wait_seconds),
               "+-" + format_seconds(cause.error_seconds),
               format_percent(share_of(cause.caused_wait_seconds, analysis.time.core_seconds)),
               name_cell(cause.wait_call)});
  }
  return table;
}

Table call_table(const Analysis& analysis, std::size_t rows) {
  Table table({"MPI call (all ranks)", "calls", "bytes", "time", "waiting"});
  for (const CallSummary& call : first_of(analysis.calls, rows)) {
    table.add({call.call, format_count(static_cast<double>(call.count)), format_bytes(call.bytes),
               time_cell(call.seconds, call.seconds_estimated),
               wait_cell(analysis, call.wait_seconds)});
  }
  return table;
}

Table site_table(const Analysis& analysis, std::size_t rows) {
  Table table({"Call site (all ranks)", "calls", "bytes", "time", "waiting"});
  for (const SiteSummary& site : first_of(analysis.sites, rows)) {
    std::string name = site.call;
    if (!site.function.empty()) {
      name += " in " + short_name(site.function);
    }
    if (site.line > 0) {
      name +=
          fmt::format(" ({}:{})", std::filesystem::path(site.file).filename().string(), site.line);
    }
    table.add({name, format_count(static_cast<double>(site.count)), format_bytes(site.bytes),
               time_cell(site.seconds.sum, site.seconds_estimated),
               wait_cell(analysis, site.waits.total)});
  }
  return table;
}

Table region_table(const Analysis& analysis, std::size_t rows) {
  Table table({"Region", "time", "parallel", "load balance", "communication", "main cause"});
  for (const RegionSummary& region : first_of(analysis.regions, rows)) {
    const std::vector<CauseSummary>& causes = region.blame.causes;
    table.add({region.name, format_seconds(region.elapsed_seconds.max),
               format_ratio(region.efficiency.parallel),
               format_ratio(region.efficiency.load_balance),
               format_ratio(region.efficiency.communication),
               causes.empty() ? "" : name_cell(short_name(causes.front().function))});
  }
  return table;
}

Table rank_table(const Analysis& analysis, std::size_t rows) {
  std::vector<const RankSummary*> ranks;
  ranks.reserve(analysis.ranks.size());
  for (const RankSummary& rank : analysis.ranks) {
    ranks.push_back(&rank);
  }
  sort_largest_first(ranks, &RankSummary::useful_seconds);
  sort_largest_first(ranks, &RankSummary::caused_wait_seconds);
  Table table({"Rank", "useful", "in MPI", "waiting", "waited for", "without a CPU", "IPC"});
  for (const RankSummary* rank : first_of(ranks, rows)) {
    table.add({fmt::format("{} ({})", rank->rank, rank->host), format_seconds(rank->useful_seconds),
               format_seconds(rank->mpi_seconds), wait_cell(analysis, rank->waits.total),
               wait_cell(analysis, rank->caused_wait_seconds),
               format_seconds(rank->preempted_seconds), ipc_cell(rank->ipc)});
  }
  return table;
}

}  // namespace laggard
