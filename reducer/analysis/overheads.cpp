#include <fmt/format.h>

#include "reducer/analysis/diagnosis.hpp"
#include "reducer/analysis/figures.hpp"
#include "reducer/findings/phrases.hpp"

namespace laggard {
namespace {

constexpr double kOverheadShare = 0.1;
// Below this many bytes a call, latency costs more than bandwidth on any current network.
constexpr double kSmallMessageBytes = 8192;

bool is_file_call(const SiteSummary& site) {
  return site.call.starts_with("MPI_File_");
}

struct Transfers {
  double seconds = 0;
  double bytes = 0;
  double calls_with_data = 0;
  const SiteSummary* largest = nullptr;

  void add(const SiteSummary& site) {
    seconds += transfer_at(site);
    bytes += site.bytes;
    calls_with_data += site.bytes > 0 ? static_cast<double>(site.count) : 0;
    if (largest == nullptr || transfer_at(site) > transfer_at(*largest)) {
      largest = &site;
    }
  }
};

std::string name_site(const SiteSummary& site) {
  return site.function.empty() ? site.call
                               : site.call + ", called from " + short_name(site.function);
}

std::string describe_largest(const Transfers& transfers) {
  const SiteSummary& site = *transfers.largest;
  return fmt::format("The largest part, {}, is in {}.", format_seconds(transfer_at(site)),
                     name_site(site));
}

Finding communication_finding(const Analysis& analysis, const Transfers& transfers) {
  const double mean_bytes = share_of(transfers.bytes, transfers.calls_with_data);
  const bool is_latency = mean_bytes < kSmallMessageBytes;
  Finding finding{
      .kind = "communication_bound",
      .message = fmt::format("Communication itself takes {}, and no rank is to blame for that.",
                             format_percent(transfers.seconds / analysis.time.core_seconds)),
      .cost_seconds = transfers.seconds,
      .error_seconds = analysis.time.waits.error,
      .evidence = {describe_largest(transfers),
                   fmt::format("The job moves {}, at a mean of {} a call, so {} is the limit.",
                               format_bytes(transfers.bytes), format_bytes(mean_bytes),
                               is_latency ? "latency" : "bandwidth")},
      .advice = is_latency
                    ? "Combine small messages and collectives, or use fewer ranks."
                    : "Send less data, overlap it with work, or place partners on one node."};
  if (analysis.critical_path) {
    finding.prediction =
        fmt::format("An ideal network would cut the run from {} to about {}.",
                    format_seconds(analysis.job.elapsed_seconds),
                    format_seconds(analysis.critical_path->ideal_network_elapsed_seconds));
  }
  return finding;
}

Finding file_finding(const Analysis& analysis, const Transfers& transfers) {
  return {.kind = "io_bound",
          .message = fmt::format("Reading and writing {} through MPI-IO takes {} of the core time.",
                                 format_bytes(transfers.bytes),
                                 format_percent(transfers.seconds / analysis.time.core_seconds)),
          .cost_seconds = transfers.seconds,
          .error_seconds = analysis.time.waits.error,
          .evidence = {describe_largest(transfers)},
          .advice = "Write less often, in larger collective calls, and check the file's striping."};
}

Finding wrong_order_finding(const Analysis& analysis) {
  const double seconds = analysis.time.waits.wrong_order;
  Finding finding{
      .kind = "wrong_order",
      .severity = Severity::kNote,
      .message = fmt::format("For {}, ranks wait for one message while another has already come.",
                             format_seconds(seconds)),
      .cost_seconds = seconds,
      .advice = "Post all the receives first and use MPI_Waitany, or receive in the order sent."};
  const auto site = std::ranges::max_element(
      analysis.sites, {}, [](const SiteSummary& row) { return row.waits.wrong_order; });
  if (site != analysis.sites.end() && site->waits.wrong_order > 0) {
    finding.evidence.push_back(fmt::format("Most of it is in {}.", name_site(*site)));
  }
  return finding;
}

// Time that all ranks spend blocked makes no one wait, and so counts as useful.
void add_blocked_note(const Analysis& analysis, std::vector<Finding>& findings) {
  const auto function =
      std::ranges::max_element(analysis.functions, {}, &FunctionSummary::blocked_seconds);
  if (function == analysis.functions.end() ||
      !(function->blocked_seconds > kOverheadShare * analysis.time.core_seconds) ||
      std::ranges::count(analysis.blame.causes, function->id, &CauseSummary::function_id) > 0) {
    return;
  }
  findings.push_back(
      {.kind = "blocked_time",
       .severity = Severity::kNote,
       .message = fmt::format(
           "{} is blocked off the CPU for {} a rank, which counts as useful.",
           short_name(function->name),
           format_seconds(share_of(function->blocked_seconds, analysis.job.ranks_reporting))),
       .cost_seconds = function->blocked_seconds,
       .advice = "Look there for file I/O, sleeps and locks.",
       .function = function->id});
}

}  // namespace

double transfer_at(const SiteSummary& site) {
  return std::max(0.0, site.seconds.sum - site.waits.total - site.waits.unattributed);
}

std::vector<Finding> find_overheads(const Analysis& analysis) {
  std::vector<Finding> findings;
  const TimeSplit& time = analysis.time;
  if (!(time.core_seconds > 0)) {
    return findings;
  }
  add_blocked_note(analysis, findings);
  if (!analysis.job.waits_measured) {
    return findings;
  }
  Transfers messages;
  Transfers files;
  for (const SiteSummary& site : analysis.sites) {
    (is_file_call(site) ? files : messages).add(site);
  }
  // Sites add up the time of all threads, whereas the job's figure is a mean over them.
  const double on_a_cpu = time.transfer_seconds - preempted_transfer(time);
  const double scale = std::min(1.0, share_of(on_a_cpu, messages.seconds + files.seconds));
  messages.seconds *= scale;
  files.seconds *= scale;
  const double limit =
      std::max(kOverheadShare * time.core_seconds, kErrorsBeyondNoise * time.waits.error);
  double in_floods = 0;
  for (Finding& flood : find_tiny_accesses(analysis)) {
    in_floods += flood.cost_seconds;
    findings.push_back(std::move(flood));
  }
  if (messages.seconds - in_floods > limit) {
    findings.push_back(communication_finding(analysis, messages));
  }
  if (files.seconds > limit) {
    findings.push_back(file_finding(analysis, files));
  }
  if (time.waits.wrong_order >= kRealShare * time.core_seconds) {
    findings.push_back(wrong_order_finding(analysis));
  }
  return findings;
}

}  // namespace laggard
