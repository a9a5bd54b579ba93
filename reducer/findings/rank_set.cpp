#include "reducer/findings/rank_set.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

namespace laggard {
namespace {

constexpr std::size_t kRunsInSentence = 4;

struct RankRun {
  std::int64_t first = 0;
  std::int64_t last = 0;
};

std::vector<RankRun> runs_of(RankSet ranks) {
  std::ranges::sort(ranks);
  std::vector<RankRun> runs;
  for (const RankId rank : ranks) {
    if (!runs.empty() && rank <= runs.back().last + 1) {
      runs.back().last = rank;
    } else {
      runs.push_back({rank, rank});
    }
  }
  return runs;
}

std::string format_runs(std::span<const RankRun> runs) {
  std::string text;
  for (const RankRun& run : runs) {
    text += (text.empty() ? "" : ",") + std::to_string(run.first);
    if (run.last > run.first) {
      text += "-" + std::to_string(run.last);
    }
  }
  return text;
}

}  // namespace

std::string format_ranks(RankSet ranks) {
  return format_runs(runs_of(std::move(ranks)));
}

std::string name_ranks(RankSet ranks) {
  const std::vector<RankRun> runs = runs_of(std::move(ranks));
  if (runs.empty()) {
    return "no rank";
  }
  const bool is_single = runs.size() == 1 && runs.front().first == runs.front().last;
  const auto shown = std::span(runs).first(std::min(runs.size(), kRunsInSentence));
  std::int64_t hidden = 0;
  for (const RankRun& run : std::span(runs).subspan(shown.size())) {
    hidden += run.last - run.first + 1;
  }
  return (is_single ? "rank " : "ranks ") + format_runs(shown) +
         (hidden > 0 ? " and " + std::to_string(hidden) + " more" : "");
}

}  // namespace laggard
