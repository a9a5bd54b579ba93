#include "reducer/analysis/tables.hpp"

#include <cmath>
#include <map>
#include <string_view>
#include <unordered_map>

#include "reducer/analysis/efficiency.hpp"
#include "reducer/analysis/figures.hpp"
#include "reducer/analysis/regions.hpp"
#include "reducer/model/spread.hpp"

namespace laggard {
namespace {

constexpr std::size_t kHotLines = 10;

// Sorting the rows' addresses is much cheaper than sorting their summaries.
template <typename Row>
std::vector<const Row*> longest_first(const google::protobuf::RepeatedPtrField<Row>& rows) {
  std::vector<const Row*> sorted(rows.pointer_begin(), rows.pointer_end());
  sort_largest_first(sorted, [](const Row* row) { return row->seconds().sum(); });
  return sorted;
}

std::unordered_map<FunctionId, std::vector<HotLine>> hot_lines_by_function(const Profile& profile) {
  std::unordered_map<FunctionId, std::vector<HotLine>> by_function;
  for (const LineTime& row : profile.line_times()) {
    by_function[row.function()].push_back({row.file(), row.line(), row.seconds()});
  }
  for (auto& [function, lines] : by_function) {
    sort_largest_first(lines, &HotLine::seconds);
    lines.resize(std::min(lines.size(), kHotLines));
  }
  return by_function;
}

void add_critical_times(const Profile& profile, double elapsed_seconds,
                        std::vector<FunctionSummary>& functions) {
  const double walked_seconds = profile.totals().critical_seconds();
  if (!(walked_seconds > 0)) {
    return;
  }
  std::unordered_map<FunctionId, double> on_path(profile.critical_times_size());
  for (const CriticalTime& row : profile.critical_times()) {
    on_path[row.function()] += row.seconds() / walked_seconds * elapsed_seconds;
  }
  for (FunctionSummary& function : functions) {
    const auto found = on_path.find(function.id);
    const double seconds = found == on_path.end() ? 0 : found->second;
    function.critical_seconds = seconds;
    function.critical_imbalance_seconds = std::max(0.0, seconds - function.self_seconds.mean);
  }
}

std::vector<FunctionSummary> summarise_functions(const ProfileIndex& index, const JobSummary& job) {
  const Profile& profile = index.profile();
  auto lines = hot_lines_by_function(profile);
  std::vector<FunctionSummary> functions;
  functions.reserve(profile.function_times_size());
  for (const FunctionTime* row : longest_first(profile.function_times())) {
    const Function& names = index.function(row->function());
    FunctionSummary& function = functions.emplace_back();
    function.id = row->function();
    function.name = names.name().empty() ? index.function_name(function.id) : names.name();
    function.module = names.module();
    function.file = names.file();
    function.self_seconds = range_of(row->seconds(), job.ranks_reporting);
    function.error_seconds = share_of(function.self_seconds.mean, std::sqrt(row->samples()));
    function.blocked_seconds = row->blocked_seconds();
    function.counters = counters_of(row->counters(), profile);
    function.ipc = ipc_of(function.counters, job.counters);
    if (const auto found = lines.find(function.id); found != lines.end()) {
      function.lines = std::move(found->second);
    }
  }
  add_critical_times(profile, job.elapsed_seconds - job.paused_seconds, functions);
  return functions;
}

// Waiting is an estimate, and must not exceed the time that was measured.
WaitSeconds waits_within(const Waits& waits, double seconds) {
  WaitSeconds fitted = wait_seconds_of(waits);
  if (const double estimate = fitted.total + fitted.unattributed; estimate > seconds) {
    const double scale = share_of(seconds, estimate);
    for (double& part : fitted.by_kind) {
      part *= scale;
    }
    fitted.total *= scale;
    fitted.wrong_order *= scale;
    fitted.unattributed *= scale;
  }
  return fitted;
}

std::vector<SiteSummary> summarise_sites(const ProfileIndex& index, const JobSummary& job) {
  std::unordered_map<SiteId, Waits> waits;
  for (const WaitSite& row : index.profile().wait_sites()) {
    merge_waits(waits[row.site()], row.waits());
  }
  std::vector<SiteSummary> sites;
  sites.reserve(index.profile().call_sites_size());
  for (const CallSite* row : longest_first(index.profile().call_sites())) {
    sites.push_back({.id = row->id(),
                     .call = row->call(),
                     .function = index.function(row->function()).name(),
                     .file = row->file(),
                     .line = row->line(),
                     .count = row->count(),
                     .bytes = row->bytes(),
                     .seconds = range_of(row->seconds(), job.ranks_reporting),
                     .seconds_estimated = row->seconds_estimated(),
                     .waits = waits_within(waits[row->id()], row->seconds().sum())});
  }
  return sites;
}

std::vector<CallSummary> summarise_calls(const Analysis& analysis) {
  std::map<std::string_view, CallSummary> by_name;
  for (const SiteSummary& site : analysis.sites) {
    CallSummary& call = by_name[site.call];
    call.count += site.count;
    call.bytes += site.bytes;
    call.seconds += site.seconds.sum;
    call.wait_seconds += site.waits.total;
    call.seconds_estimated |= site.seconds_estimated;
  }
  const char* const ending = by_name.contains("shmem_finalize") ? "shmem_finalize" : "MPI_Finalize";
  if (const auto found = by_name.find(ending); found != by_name.end()) {
    // The job ends when its last rank enters this call, so all the time that counts is waiting.
    CallSummary& finalize = found->second;
    finalize.seconds = finalize.wait_seconds = analysis.time.waits.by_kind[WAIT_AT_FINALIZE];
  }
  std::vector<CallSummary> calls;
  for (auto& [name, call] : by_name) {
    call.call = name;
    calls.push_back(std::move(call));
  }
  sort_largest_first(calls, &CallSummary::seconds);
  return calls;
}

}  // namespace

void add_tables(const ProfileIndex& index, Analysis& analysis) {
  analysis.functions = summarise_functions(index, analysis.job);
  analysis.sites = summarise_sites(index, analysis.job);
  analysis.calls = summarise_calls(analysis);
  analysis.regions = summarise_regions(index);
}

}  // namespace laggard
