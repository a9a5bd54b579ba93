#include "exporters/diff/diff.hpp"
#include "exporters/json/object.hpp"
#include "reducer/findings/phrases.hpp"

namespace laggard {
namespace {

Json change_json(const Change& change) {
  return JsonObject()
      .add("kind", change.kind)
      .text("name", change.name)
      .add("baseline_seconds", change.baseline_seconds)
      .add("seconds", change.seconds)
      .add("error_seconds", change.error_seconds)
      .done();
}

Json run_json(const RunComparison& comparison) {
  const Analysis& analysis = comparison.run->analysis;
  return JsonObject()
      .text("folder", comparison.run->name)
      .add("state", key_of(analysis.job.state))
      .add("ranks", analysis.job.ranks)
      .add("elapsed_seconds", analysis.job.elapsed_seconds)
      .add("efficiency", efficiency_json(analysis.efficiency))
      .maybe("speedup", comparison.speedup)
      .maybe("scaling_efficiency", comparison.scaling_efficiency)
      .maybe("computation_scaling", comparison.computation_scaling)
      .add("regression", comparison.is_regression)
      .add("changes_are_per_rank", comparison.has_baseline_size)
      .add("changes", array_of(comparison.changes, change_json))
      .done();
}

}  // namespace

std::string diff_to_json(std::span<const RunComparison> runs) {
  return JsonObject()
             .add("schema", kJsonSchema)
             .add("runs", array_of(runs, run_json))
             .done()
             .dump(2) +
         '\n';
}

}  // namespace laggard
