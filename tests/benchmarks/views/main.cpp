// Times the views on a synthetic job of 10,000 ranks and 10,000 call paths: views_benchmark

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <functional>

#include "agent/views/views.hpp"
#include "exporters/metrics/metrics_server.hpp"
#include "exporters/store/store.hpp"
#include "tests/support/command.hpp"
#include "tests/support/paths.hpp"
#include "tests/synthetic_timeline/synthetic_timeline.hpp"

namespace laggard::test {
namespace {

constexpr int kRanks = 10'000;

void print_median(std::string_view what, int repeats, const std::function<double()>& measure) {
  std::vector<double> seconds(repeats);
  std::ranges::generate(seconds, measure);
  std::ranges::sort(seconds);
  fmt::print("{:<28}{:>8.1f} ms\n", what, seconds[repeats / 2] * 1e3);
}

Outcome run_checked(const Words& words) {
  Outcome outcome = run(words);
  if (outcome.status != 0) {
    throw std::runtime_error(outcome.err);
  }
  return outcome;
}

double seconds_for(const Words& words) {
  const auto start = std::chrono::steady_clock::now();
  run_checked(words);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void measure_views() {
  const TemporaryFolder folder;
  const Profile profile = large_profile(kRanks);
  save_final(folder.path(), profile);
  for (const std::string& format : report_formats()) {
    print_median("report --format " + format, 3, [&] {
      const TemporaryFolder output;
      return seconds_for({laggard_command(), "report", folder.path(), "--format", format,
                          "--output", output / format});
    });
  }
  print_median("diff", 3, [&] {
    return seconds_for({laggard_command(), "diff", folder.path(), folder.path()});
  });

  const std::string page = folder / "report.html";
  run_checked({laggard_command(), "report", folder.path(), "--format", "html", "--output", page});
  print_median("report.html in Chromium", 3, [&] {
    return std::stod(
        run_checked({"node", source_dir() / "tests/integration/html/time_opening.js", page}).out);
  });

  const Profile live = without_detail(profile);
  MetricsOptions options;
  options.folder = folder.path();
  const MetricsServer server(options, [&](const auto& visit) { visit(live); });
  print_median("scrape, with gzip", 21, [&] {
    return std::stod(run_checked({"curl", "-fs", "--noproxy", "*", "--compressed", "-o",
                                  "/dev/null", "-w", "%{time_total}", server.url()})
                         .out);
  });
}

}  // namespace
}  // namespace laggard::test

int main() {
  try {
    laggard::test::measure_views();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "views_benchmark: %s\n", error.what());
    return 1;
  }
}
