#include "exporters/diff/diff.hpp"

#include <algorithm>
#include <stdexcept>

#include "agent/views/output.hpp"
#include "agent/views/views.hpp"
#include "exporters/store/store.hpp"

namespace laggard {

int run_diff(const DiffOptions& options) {
  if (options.folders.size() < 2) {
    throw std::runtime_error("diff needs two or more result folders");
  }
  if (options.format != "text" && options.format != "json") {
    throw std::runtime_error("diff has no format \"" + options.format + "\"; choose text or json");
  }
  std::vector<NamedRun> runs;
  runs.reserve(options.folders.size());
  for (const std::filesystem::path& folder : options.folders) {
    runs.push_back({folder.string(), analyse(load_result(folder))});
  }
  const std::vector<RunComparison> comparisons = compare_runs(runs, options.fail_above_percent);
  print(options.format == "json" ? diff_to_json(comparisons) : diff_to_text(comparisons));
  return std::ranges::any_of(comparisons, &RunComparison::is_regression) ? kRegressionStatus : 0;
}

}  // namespace laggard
