#include <fmt/format.h>

#include "exporters/common/layout.hpp"
#include "exporters/diff/diff.hpp"
#include "reducer/analysis/figures.hpp"
#include "reducer/findings/phrases.hpp"

namespace laggard {
namespace {

constexpr std::size_t kChangesShown = 12;

std::string summary_sentence(const NamedRun& baseline, const RunComparison& comparison) {
  const JobSummary& before = baseline.analysis.job;
  const JobSummary& after = comparison.run->analysis.job;
  const std::string& name = comparison.run->name;
  const std::string times = fmt::format("{} against {}", format_seconds(after.elapsed_seconds),
                                        format_seconds(before.elapsed_seconds));
  if (!comparison.has_baseline_size) {
    return fmt::format("{} on {} runs {}x as fast as {} on {}: {}.", name,
                       count_of(after.ranks, "rank"), format_ratio(comparison.speedup),
                       baseline.name, before.ranks, times);
  }
  if (comparison.is_within_noise) {
    return fmt::format("{} takes as long as {}, within noise: {}.", name, baseline.name, times);
  }
  const double change = share_of(after.elapsed_seconds, before.elapsed_seconds) - 1;
  return fmt::format("{} takes {} {} than {}: {}.", name, format_percent(std::abs(change)),
                     change > 0 ? "longer" : "less time", baseline.name, times);
}

std::string caveats(const RunComparison& comparison) {
  const JobSummary& job = comparison.run->analysis.job;
  std::string text;
  if (job.state != Job::COMPLETED) {
    text += paragraph("Note:  ", fmt::format("{} did not complete: its state is {}.",
                                             comparison.run->name, key_of(job.state)));
  }
  if (job.ranks_reporting < job.ranks) {
    text += paragraph("Note:  ", fmt::format("{} has data for only {} of its {} ranks.",
                                             comparison.run->name, job.ranks_reporting, job.ranks));
  }
  return text;
}

std::string runs_table(std::span<const RunComparison> runs) {
  const bool is_scaling = !std::ranges::all_of(runs, &RunComparison::has_baseline_size);
  Table table({"Run", "ranks", "time", "speedup", "scaling", "computation", "parallel",
               "load balance", "communication"});
  for (const RunComparison& comparison : runs) {
    const Analysis& analysis = comparison.run->analysis;
    table.add({comparison.run->name, std::to_string(analysis.job.ranks),
               format_seconds(analysis.job.elapsed_seconds), format_ratio(comparison.speedup),
               is_scaling ? format_ratio(comparison.scaling_efficiency) : "",
               is_scaling ? format_ratio(comparison.computation_scaling) : "",
               format_ratio(analysis.efficiency.parallel),
               format_ratio(analysis.efficiency.load_balance),
               format_ratio(analysis.efficiency.communication)});
  }
  return table.render();
}

std::string changes_table(const RunComparison& comparison) {
  if (comparison.changes.empty()) {
    return paragraph("", fmt::format("No function, MPI call or region of {} changed beyond noise.",
                                     comparison.run->name));
  }
  Table table({fmt::format("Changed in {} ({})", comparison.run->name,
                           comparison.has_baseline_size ? "per rank" : "all ranks"),
               "before", "after", "change", ""});
  for (const Change& change : first_of(comparison.changes, kChangesShown)) {
    const double difference = change.seconds - change.baseline_seconds;
    table.add({change.kind == "region" ? "region " + change.name : short_name(change.name),
               format_seconds(change.baseline_seconds), format_seconds(change.seconds),
               (difference > 0 ? "+" : "") + format_seconds(difference),
               difference > 0 ? "slower" : "faster"});
  }
  std::string text = table.render();
  if (comparison.changes.size() > kChangesShown) {
    text += fmt::format("and {} more, which --format json lists\n",
                        comparison.changes.size() - kChangesShown);
  }
  return text;
}

}  // namespace

std::string diff_to_text(std::span<const RunComparison> runs) {
  std::string text;
  for (const RunComparison& comparison : runs.subspan(1)) {
    text += paragraph(comparison.is_regression ? "Regression: " : "",
                      summary_sentence(*runs.front().run, comparison));
  }
  for (const RunComparison& comparison : runs) {
    text += caveats(comparison);
  }
  text += "\n" + runs_table(runs);
  for (const RunComparison& comparison : runs.subspan(1)) {
    text += "\n" + changes_table(comparison);
  }
  return text;
}

}  // namespace laggard
