#include "exporters/text/text.hpp"

#include <fmt/format.h>

#include <numeric>
#include <utility>

#include "exporters/common/escape.hpp"
#include "exporters/common/layout.hpp"
#include "exporters/text/tables.hpp"
#include "reducer/analysis/figures.hpp"
#include "reducer/findings/phrases.hpp"

namespace laggard {
namespace {

struct Limits {
  std::size_t findings;
  std::size_t functions;
  std::size_t calls;
  std::size_t regions;
  std::size_t stacks;
};
constexpr Limits kScreenLimits{
    .findings = 3, .functions = 5, .calls = 3, .regions = 3, .stacks = 3};
constexpr Limits kFullLimits{
    .findings = 200, .functions = 30, .calls = 30, .regions = 100, .stacks = 64};
constexpr std::size_t kScreenLines = 24;
constexpr std::size_t kFewestFunctions = 3;
constexpr std::size_t kFullRanks = 16;
constexpr std::size_t kWaitKindsShown = 3;

std::string time_text(const Analysis& analysis) {
  const TimeSplit& time = analysis.time;
  const auto part = [&](double seconds, std::string_view name) {
    return fmt::format("{} {}", format_percent(share_of(seconds, time.core_seconds)), name);
  };
  std::string text = part(time.useful_seconds.sum, "useful") + ", ";
  if (time.runtime_seconds > 0) {
    text += part(time.runtime_seconds, "in other runtimes") + ", ";
  }
  if (!analysis.job.waits_measured) {
    return paragraph("Core time   ", text + part(time.mpi_seconds, "in MPI"));
  }
  text += fmt::format("{} (+-{}), {}", part(time.waits.total, "waiting"),
                      format_percent(share_of(time.waits.error, time.core_seconds)),
                      part(time.transfer_seconds, "transfer"));
  if (time.waits.unattributed > 0) {
    text += ", " + part(time.waits.unattributed, "unattributed");
  }
  return paragraph("Core time   ", text);
}

std::string waits_text(const WaitSeconds& waits, std::size_t limit) {
  std::vector<int> kinds(waits.by_kind.size());
  std::iota(kinds.begin(), kinds.end(), 0);
  sort_largest_first(kinds, [&](int kind) { return waits.by_kind[kind]; });
  std::string text;
  for (const int kind : first_of(kinds, limit)) {
    if (waits.by_kind[kind] > 0) {
      text += fmt::format("{}{} {}", text.empty() ? "" : ", ", format_seconds(waits.by_kind[kind]),
                          words_of(static_cast<WaitKind>(kind)));
    }
  }
  return text.empty() ? "" : paragraph("Waiting     ", text);
}

std::string efficiency_text(const Analysis& analysis, bool is_full) {
  const Efficiency& efficiency = analysis.efficiency;
  std::string text =
      paragraph("Efficiency  ", fmt::format("parallel {} = load balance {} x communication {}",
                                            format_ratio(efficiency.parallel),
                                            format_ratio(efficiency.load_balance),
                                            format_ratio(efficiency.communication)));
  if (!is_full) {
    return text;
  }
  text +=
      paragraph("            ", fmt::format("load balance = between nodes {} x within nodes {}",
                                            format_ratio(efficiency.load_balance_between_nodes),
                                            format_ratio(efficiency.load_balance_within_nodes)));
  text += paragraph("            ", fmt::format("communication = serialisation {} x transfer {}",
                                                format_ratio(efficiency.serialisation),
                                                format_ratio(efficiency.transfer)));
  if (analysis.critical_path) {
    text += paragraph(
        "Network     ",
        fmt::format("on an ideal network the run would take about {}",
                    format_seconds(analysis.critical_path->ideal_network_elapsed_seconds)));
  }
  return text;
}

std::string threads_text(const Analysis& analysis) {
  if (!analysis.threads) {
    return "";
  }
  const ThreadEfficiency& threads = *analysis.threads;
  return paragraph(
      "OpenMP      ",
      fmt::format("{}: efficiency about {:.2f} = serial {:.2f} x region {:.2f}; with MPI, {}",
                  count_of(threads.threads, "thread"), threads.openmp, threads.serial,
                  threads.region, format_ratio(analysis.efficiency.hybrid_parallel)));
}

std::string method_text(const Analysis& analysis) {
  const JobSummary& job = analysis.job;
  const std::string clocks =
      job.nodes > 1 ? "; clocks agree within " + format_seconds(job.clock_error_seconds) : "";
  std::string text =
      paragraph("Measured    ", fmt::format("{:.0f} stack samples and {:.0f} ticks a second{}",
                                            job.sample_rate_hz, job.ticks_per_second, clocks));
  std::string counters;
  for (std::size_t at = 0; at < analysis.counters.size(); ++at) {
    const std::optional<double>& value = analysis.counters[at];
    counters += fmt::format("{}{} {}", at == 0 ? "" : ", ", job.counters[at],
                            value ? format_count(*value) : "unavailable");
  }
  return counters.empty() ? text : text + paragraph("Counters    ", counters);
}

std::string finding_label(const Finding& finding, const Analysis& analysis) {
  if (finding.severity != Severity::kCost) {
    return finding.severity == Severity::kError ? "Error: " : "Note:  ";
  }
  return fmt::format("{:>5}  ",
                     format_percent(share_of(finding.cost_seconds, analysis.time.core_seconds)));
}

std::string full_finding_text(const Finding& finding, const Analysis& analysis) {
  std::string text = paragraph(finding_label(finding, analysis), finding.message);
  for (const std::string& sentence : finding.evidence) {
    text += paragraph("       - ", sentence);
  }
  if (!finding.prediction.empty()) {
    text += paragraph("       - ", finding.prediction);
  }
  return finding.advice.empty() ? text : text + paragraph("       Try: ", finding.advice);
}

std::string other_findings_text(const Analysis& analysis) {
  const auto others = std::span(analysis.findings).subspan(analysis.verdict.tells_first_finding);
  std::string text;
  for (const Finding& finding : others.first(std::min(others.size(), kScreenLimits.findings))) {
    text += finding.severity == Severity::kError
                ? full_finding_text(finding, analysis)
                : paragraph(finding_label(finding, analysis), finding.message);
  }
  if (others.size() > kScreenLimits.findings) {
    text += fmt::format("       and {} more, which `laggard report --full` lists\n",
                        others.size() - kScreenLimits.findings);
  }
  return text.empty() ? "" : "Also:\n" + text;
}

}  // namespace

std::string verdict_text(const Analysis& analysis, std::size_t width) {
  const Verdict& verdict = analysis.verdict;
  std::string text = paragraph("", verdict.headline, width);
  const char* label = verdict.is_alarm ? "       " : "Cause: ";
  for (const std::string& sentence : verdict.cause) {
    text += paragraph(std::exchange(label, "       "), sentence, width);
  }
  return verdict.prediction.empty() ? text : text + paragraph("", verdict.prediction, width);
}

std::string job_text(const Analysis& analysis, std::size_t width) {
  const JobSummary& job = analysis.job;
  const char* const lasted = job.state == Job::RUNNING     ? "for"
                             : job.state == Job::COMPLETED ? "in"
                                                           : "after";
  return paragraph("Job         ",
                   fmt::format("{}{}{} on {}, {} {} {}", clip(printable(job.name), width / 2),
                               job.name.empty() ? "" : ": ", count_of(job.ranks, "rank"),
                               count_of(job.nodes, "node"), key_of(job.state), lasted,
                               format_seconds(job.elapsed_seconds)),
                   width);
}

std::string stacks_text(const Analysis& analysis, std::size_t groups, std::size_t width) {
  std::string text;
  for (const StackSummary& stack : first_of(analysis.stacks, groups)) {
    text +=
        paragraph("       ", name_ranks(stack.ranks) + ": " + format_stack(stack.frames), width);
  }
  return text.empty() ? "" : "Latest stacks, rarest first:\n" + text;
}

std::string notices_text(const Analysis& analysis, std::size_t width) {
  std::string text;
  for (const std::string& notice : analysis.notices) {
    text += paragraph("Note:  ", notice, width);
  }
  return text;
}

std::string to_text(const Analysis& analysis, TextLength length) {
  const bool is_full = length == TextLength::kFull;
  const Limits& limits = is_full ? kFullLimits : kScreenLimits;
  std::string text = verdict_text(analysis, kPageWidth);
  const auto add_section = [&](const std::string& section) {
    text += section.empty() ? "" : "\n" + section;
  };
  if (is_full) {
    for (const Finding& finding : first_of(analysis.findings, limits.findings)) {
      add_section(full_finding_text(finding, analysis));
    }
  } else {
    if (analysis.verdict.tells_first_finding && !analysis.findings.front().advice.empty()) {
      text += paragraph("Try:   ", analysis.findings.front().advice);
    }
    text += other_findings_text(analysis);
  }
  if (analysis.job.ranks_reporting > 0) {
    add_section(job_text(analysis, kPageWidth) + efficiency_text(analysis, is_full) +
                threads_text(analysis) + time_text(analysis) +
                waits_text(analysis.time.waits, is_full ? WaitKind_ARRAYSIZE : kWaitKindsShown) +
                (is_full ? method_text(analysis) : ""));
  }
  add_section(stacks_text(analysis, limits.stacks, kPageWidth));
  add_section(region_table(analysis, limits.regions).render());
  const std::string calls = call_table(analysis, limits.calls).render();
  const std::string notices = notices_text(analysis, kPageWidth);
  // With the table's heading, and a blank line before each of the last three sections.
  const std::size_t other_lines = std::ranges::count(text + calls + notices, '\n') + 4;
  const std::size_t room =
      is_full ? limits.functions : kScreenLines - std::min(other_lines, kScreenLines);
  add_section(
      function_table(analysis, std::clamp(room, kFewestFunctions, limits.functions)).render());
  add_section(calls);
  if (is_full) {
    add_section(site_table(analysis, limits.calls).render());
    add_section(rank_table(analysis, kFullRanks).render());
  }
  add_section(notices);
  return text;
}

}  // namespace laggard
