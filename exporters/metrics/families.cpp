#include "exporters/metrics/families.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "reducer/analysis/figures.hpp"
#include "reducer/findings/phrases.hpp"

namespace laggard {
namespace {

constexpr std::size_t kCalls = 120;
constexpr std::size_t kFunctions = 100;
constexpr std::size_t kRegions = 32;
constexpr std::size_t kOutliers = 16;
constexpr std::size_t kRankBlocks = 64;
constexpr std::size_t kSmallFamily = 40;

// These have a series even at 0, so that alerts and panels can tell "none" from "no data".
constexpr std::array<std::string_view, 5> kKindsAlwaysCounted{"load_imbalance", "slow_node",
                                                              "stall", "deadlock", "rank_died"};

std::optional<double> from_ticks(const Analysis& analysis, double seconds) {
  return analysis.job.waits_measured ? std::optional(seconds) : std::nullopt;
}

template <auto Field>
void recent_efficiency(const Analysis& analysis, SeriesSink& sink) {
  sink.add(analysis.recent.efficiency.*Field);
}

template <auto Field>
void of_job(const Analysis& analysis, SeriesSink& sink) {
  sink.add(analysis.job.*Field);
}

template <auto Field>
void by_call(const Analysis& analysis, SeriesSink& sink) {
  for (const CallSummary& call : analysis.calls) {
    sink.add(static_cast<double>(call.*Field), {call.call});
  }
}

template <auto Field>
void by_function(const Analysis& analysis, SeriesSink& sink) {
  for (const FunctionSummary& function : analysis.functions) {
    sink.add(function.self_seconds.*Field, {function.name});
  }
}

template <auto Field>
void by_busy_node(const Analysis& analysis, SeriesSink& sink) {
  for (const BusyPlace& node : analysis.recent.busiest_nodes) {
    sink.add(node.*Field, {node.host});
  }
}

template <auto Field>
void region_efficiency(const Analysis& analysis, SeriesSink& sink) {
  for (const RegionSummary& region : analysis.regions) {
    sink.add(region.efficiency.*Field, {region.name});
  }
}

void deadlocked_ranks(const Analysis& analysis, SeriesSink& sink) {
  std::size_t ranks = 0;
  for (const Finding& finding : analysis.findings) {
    ranks += finding.kind == "deadlock" ? finding.ranks.size() : 0;
  }
  sink.add(ranks);
}

void findings_by_kind(const Analysis& analysis, SeriesSink& sink) {
  for (const std::string_view kind : kKindsAlwaysCounted) {
    sink.add(0, {kind});
  }
  for (const Finding& finding : analysis.findings) {
    sink.add(1, {finding.kind});
  }
}

void slow_nodes(const Analysis& analysis, SeriesSink& sink) {
  for (const Finding& finding : analysis.findings) {
    if (finding.kind == "slow_node") {
      sink.add(1, {finding.host});
    }
  }
}

void waits_by_kind(const Analysis& analysis, SeriesSink& sink) {
  for (int kind = 0; kind < WaitKind_ARRAYSIZE; ++kind) {
    sink.add(from_ticks(analysis, analysis.time.waits.by_kind[kind]),
             {key_of(static_cast<WaitKind>(kind))});
  }
}

void caused_waits(const Analysis& analysis, SeriesSink& sink) {
  for (const CauseSummary& cause : analysis.blame.causes) {
    sink.add(cause.caused_wait_seconds, {cause.function});
  }
  for (const MinorCause& cause : analysis.blame.minor_causes) {
    sink.add(cause.caused_wait_seconds, {cause.function});
  }
}

void culprit_ranks(const Analysis& analysis, SeriesSink& sink) {
  for (const CauseSummary& cause : analysis.blame.causes) {
    sink.add(1, {cause.function, format_ranks(cause.ranks)});
  }
}

void critical_path_by_function(const Analysis& analysis, SeriesSink& sink) {
  std::vector<const FunctionSummary*> functions;
  for (const FunctionSummary& function : analysis.functions) {
    if (function.critical_seconds > 0) {
      functions.push_back(&function);
    }
  }
  sort_largest_first(functions, &FunctionSummary::critical_seconds);
  for (const FunctionSummary* function : functions) {
    sink.add(function->critical_seconds, {function->name});
  }
}

void busiest_ranks(const Analysis& analysis, SeriesSink& sink) {
  for (const BusyPlace& rank : analysis.recent.busiest_ranks) {
    sink.add(rank.useful_share, {std::to_string(rank.rank), rank.host});
  }
}

void rank_percentiles(const Analysis& analysis, SeriesSink& sink) {
  for (const Percentile& percentile : analysis.recent.percentiles) {
    sink.add(percentile.useful_share, {std::to_string(percentile.percent)});
  }
}

void rank_blocks(const Analysis& analysis, SeriesSink& sink) {
  const auto blocks = narrow_strip(analysis.recent.useful_share_strip, kRankBlocks);
  for (std::size_t block = 0; block < blocks.size(); ++block) {
    sink.add(blocks[block], {fmt::format("{:02}", block)});
  }
}

void thread_waits(const Analysis& analysis, SeriesSink& sink) {
  if (analysis.threads) {
    sink.add(analysis.threads->barrier_seconds, {"barrier"});
    sink.add(analysis.threads->lock_seconds, {"lock"});
    sink.add(analysis.threads->serial_idle_seconds, {"serial_idle"});
    sink.add(analysis.threads->mpi_idle_seconds, {"mpi_idle"});
  }
}

void hybrid_efficiency(const Analysis& analysis, SeriesSink& sink) {
  sink.add(analysis.efficiency.hybrid_parallel);
}

void counter_events(const Analysis& analysis, SeriesSink& sink) {
  for (std::size_t at = 0; at < analysis.counters.size(); ++at) {
    sink.add(analysis.counters[at], {analysis.job.counters[at]});
  }
}

void region_seconds(const Analysis& analysis, SeriesSink& sink) {
  for (const RegionSummary& region : analysis.regions) {
    sink.add(region.time.core_seconds, {region.name});
  }
}

void region_useful_seconds(const Analysis& analysis, SeriesSink& sink) {
  for (const RegionSummary& region : analysis.regions) {
    sink.add(region.time.useful_seconds.sum, {region.name});
  }
}

void region_wait_seconds(const Analysis& analysis, SeriesSink& sink) {
  for (const RegionSummary& region : analysis.regions) {
    sink.add(from_ticks(analysis, region.time.waits.total), {region.name});
  }
}

void region_caused_waits(const Analysis& analysis, SeriesSink& sink) {
  for (const RegionSummary& region : analysis.regions) {
    for (const CauseSummary& cause : region.blame.causes) {
      sink.add(cause.caused_wait_seconds, {region.name, cause.function});
    }
  }
}

constexpr std::array kFamilies{
    Family{"job_info",
           "Always 1; its labels describe the job.",
           [](const Analysis& of, SeriesSink& sink) {
             sink.add(1, {of.job.name, of.job.laggard_version});
           },
           {"name", "version"}},
    Family{"ranks", "Ranks in the job.", of_job<&JobSummary::ranks>},
    Family{"reporting_ranks", "Ranks that the figures cover.",
           of_job<&JobSummary::ranks_reporting>},
    Family{"nodes", "Nodes in the job.", of_job<&JobSummary::nodes>},
    Family{"elapsed_seconds_total", "Time since MPI_Init.", of_job<&JobSummary::elapsed_seconds>},
    Family{"deadlocked_ranks", "Ranks that are proven to wait for ever.", deadlocked_ranks},
    Family{"findings",
           "Findings that the report would list now.",
           findings_by_kind,
           {"kind"},
           kSmallFamily},
    Family{"slow_node_info",
           "1 for each node that is found to be slow.",
           slow_nodes,
           {"host"},
           kOutliers},

    Family{"parallel_efficiency_ratio", "Mean share of recent time that ranks spent outside MPI.",
           recent_efficiency<&Efficiency::parallel>},
    Family{"load_balance_ratio", "Mean over maximum of the ranks' recent time outside MPI.",
           recent_efficiency<&Efficiency::load_balance>},
    Family{"communication_efficiency_ratio",
           "Share of recent time that the busiest rank spent outside MPI.",
           recent_efficiency<&Efficiency::communication>},
    Family{"rank_useful_ratio",
           "Share of recent time outside MPI, for the busiest ranks.",
           busiest_ranks,
           {"rank", "host"},
           kOutliers},
    Family{"rank_percentile_useful_ratio",
           "Share of recent time outside MPI, at percentiles of the ranks.",
           rank_percentiles,
           {"percentile"},
           kOutliers},
    Family{"rank_block_useful_ratio",
           "Share of recent time outside MPI, for equal runs of ranks.",
           rank_blocks,
           {"block"},
           kRankBlocks},
    Family{"node_useful_ratio",
           "Share of recent time outside MPI, for the busiest nodes.",
           by_busy_node<&BusyPlace::useful_share>,
           {"host"},
           kOutliers},
    Family{"node_preempted_ratio",
           "Share of recent time without a CPU, for the busiest nodes.",
           by_busy_node<&BusyPlace::preempted_share>,
           {"host"},
           kOutliers},

    Family{"useful_seconds_total", "Time outside MPI, summed over ranks.",
           [](const Analysis& of, SeriesSink& sink) { sink.add(of.time.useful_seconds.sum); }},
    Family{"mpi_seconds_total",
           "Time in MPI, summed over ranks.",
           by_call<&CallSummary::seconds>,
           {"call"},
           kCalls},
    Family{"mpi_calls_total",
           "MPI calls, summed over ranks.",
           by_call<&CallSummary::count>,
           {"call"},
           kCalls},
    Family{"mpi_bytes_total",
           "Bytes passed to MPI, summed over ranks.",
           by_call<&CallSummary::bytes>,
           {"call"},
           kCalls},
    Family{"wait_seconds_total",
           "Estimated waiting, summed over ranks.",
           waits_by_kind,
           {"kind"},
           WaitKind_ARRAYSIZE},
    Family{"unattributed_seconds_total", "Estimated time in MPI that may or may not be waiting.",
           [](const Analysis& of, SeriesSink& sink) {
             sink.add(from_ticks(of, of.time.waits.unattributed));
           }},
    Family{"caused_wait_seconds_total",
           "Estimated waiting that a function caused.",
           caused_waits,
           {"function"},
           kFunctions},
    Family{"unexplained_wait_seconds_total", "Estimated waiting that no function explains.",
           [](const Analysis& of, SeriesSink& sink) {
             sink.add(from_ticks(of, of.blame.unexplained_seconds));
           }},
    Family{"cause_info",
           "1 for each cause of waiting, with the ranks at fault.",
           culprit_ranks,
           {"function", "ranks"},
           kOutliers},
    Family{"function_seconds_total",
           "Sampled time outside MPI, summed over ranks.",
           by_function<&Range::sum>,
           {"function"},
           kFunctions},
    Family{"function_max_seconds_total",
           "Sampled time outside MPI on the rank with the most.",
           by_function<&Range::max>,
           {"function"},
           kFunctions},
    Family{"critical_path_seconds_total",
           "Estimated time on the critical path.",
           critical_path_by_function,
           {"function"},
           kFunctions},
    Family{"events_total",
           "PAPI events outside MPI, summed over ranks.",
           counter_events,
           {"event"},
           kOutliers},

    Family{"thread_wait_seconds_total",
           "Sampled time that a rank's mean thread lost, summed over ranks.",
           thread_waits,
           {"kind"},
           kOutliers},
    Family{"run_hybrid_efficiency_ratio",
           "MPI's parallel efficiency times OpenMP's, over the whole run.", hybrid_efficiency},

    Family{"region_seconds_total",
           "Time in a region, summed over ranks.",
           region_seconds,
           {"region"},
           kRegions},
    Family{"region_useful_seconds_total",
           "Time in a region outside MPI, summed over ranks.",
           region_useful_seconds,
           {"region"},
           kRegions},
    Family{"region_wait_seconds_total",
           "Estimated waiting in a region and in those nested in it.",
           region_wait_seconds,
           {"region"},
           kRegions},
    Family{"region_caused_wait_seconds_total",
           "Estimated waiting in a region that a function caused.",
           region_caused_waits,
           {"region", "function"},
           kFunctions},
    Family{"region_run_parallel_efficiency_ratio",
           "A region's parallel efficiency over the whole run.",
           region_efficiency<&Efficiency::parallel>,
           {"region"},
           kRegions},
    Family{"region_run_load_balance_ratio",
           "A region's load balance over the whole run.",
           region_efficiency<&Efficiency::load_balance>,
           {"region"},
           kRegions},
};

constexpr std::size_t most_series() {
  std::size_t series = 0;
  for (const Family& family : kFamilies) {
    series += family.max_series;
  }
  return series;
}
static_assert(most_series() < kMaxSeries);

}  // namespace

std::span<const Family> metric_families() {
  return kFamilies;
}

}  // namespace laggard
