#include <fmt/format.h>

#include "reducer/analysis/diagnosis.hpp"
#include "reducer/analysis/figures.hpp"
#include "reducer/findings/phrases.hpp"

namespace laggard {
namespace {

constexpr double kUnattributedShareShown = 0.001;
// Nodes whose last news is older than this many intervals, and seconds, have gone silent.
constexpr double kSilentIntervals = 5;
constexpr double kSilentSeconds = 15;
constexpr std::uint32_t kLargestWorldListed = 1U << 22U;

RankSet list_missing_ranks(const Analysis& analysis) {
  if (analysis.ranks.size() != analysis.job.ranks_reporting ||
      analysis.job.ranks > kLargestWorldListed) {
    return {};
  }
  std::vector<bool> is_known(analysis.job.ranks);
  for (const RankSummary& rank : analysis.ranks) {
    if (static_cast<std::size_t>(rank.rank) < is_known.size()) {
      is_known[rank.rank] = true;
    }
  }
  RankSet missing;
  for (RankId rank = 0; rank < std::ssize(is_known); ++rank) {
    if (!is_known[rank]) {
      missing.push_back(rank);
    }
  }
  return missing;
}

void add_missing(const Analysis& analysis, std::vector<std::string>& notices) {
  const JobSummary& job = analysis.job;
  if (job.ranks_reporting >= job.ranks) {
    return;
  }
  const RankSet missing = list_missing_ranks(analysis);
  std::string what = fmt::format("{} of {} ranks", job.ranks - job.ranks_reporting, job.ranks);
  if (!missing.empty()) {
    what += " (" + name_ranks(missing) + ")";
  }
  if (job.nodes_reporting < job.nodes) {
    what += fmt::format(" and {} of {} nodes", job.nodes - job.nodes_reporting, job.nodes);
  }
  notices.push_back("Data is missing for " + what + ". All figures describe the rest.");
}

void add_silent_nodes(const Profile& profile, std::vector<std::string>& notices) {
  const Totals& totals = profile.totals();
  const double limit =
      std::max(kSilentSeconds, kSilentIntervals * profile.job().interval_seconds());
  const auto stalest = std::ranges::min_element(profile.nodes(), {}, &Node::updated_ns);
  const bool is_named = stalest != profile.nodes().end();
  const Nanos updated = is_named ? stalest->updated_ns() : totals.oldest_update_ns();
  const double silence = seconds_between(updated, totals.end_ns());
  if (updated > 0 && silence > limit && totals.ranks_finalized() < totals.ranks()) {
    notices.push_back(fmt::format("The last {} are missing for {}, which stopped reporting.",
                                  format_seconds(silence),
                                  is_named ? "node " + stalest->host() : "at least one node"));
  }
}

void add_unavailable_counters(const Analysis& analysis, std::vector<std::string>& notices) {
  std::string names;
  for (std::size_t at = 0; at < analysis.counters.size(); ++at) {
    const std::string& name = analysis.job.counters[at];
    const bool is_told = std::ranges::any_of(
        notices, [&](const std::string& notice) { return notice.find(name) != std::string::npos; });
    if (!analysis.counters[at] && !is_told) {
      names += (names.empty() ? "" : ", ") + name;
    }
  }
  if (!names.empty()) {
    notices.push_back("These counters are unavailable: " + names + ".");
  }
}

std::string describe(const Notice& notice, const JobSummary& job) {
  std::string detail;
  if (notice.ranks() == 1 && job.ranks > 1) {
    detail = fmt::format("rank {}", notice.first_rank());
  } else if (notice.ranks() > 1 && notice.ranks() < job.ranks_reporting) {
    detail = fmt::format("{} ranks, from rank {}", notice.ranks(), notice.first_rank());
  }
  if (notice.count() > 0) {
    detail += fmt::format("{}{} in all", detail.empty() ? "" : "; ", notice.count());
  }
  return detail.empty() ? notice.text() : fmt::format("{} ({})", notice.text(), detail);
}

}  // namespace

std::vector<std::string> list_notices(const Profile& profile, const Analysis& analysis) {
  std::vector<std::string> notices;
  add_missing(analysis, notices);
  add_silent_nodes(profile, notices);
  const TimeSplit& time = analysis.time;
  if (!analysis.job.waits_measured && analysis.job.ranks_reporting > 1) {
    notices.emplace_back("Wait states and their causes were not measured.");
  }
  if (time.waits.unattributed > kUnattributedShareShown * time.core_seconds) {
    notices.push_back(fmt::format(
        "{} in MPI ({} of the core time) is unattributed: it may or may not be waiting.",
        format_seconds(time.waits.unattributed),
        format_percent(share_of(time.waits.unattributed, time.core_seconds))));
  }
  if (analysis.job.paused_seconds > 0) {
    notices.push_back(fmt::format("The program paused profiling for {}, which no figure includes.",
                                  format_seconds(analysis.job.paused_seconds)));
  }
  for (const Notice& notice : profile.notices()) {
    notices.push_back(describe(notice, analysis.job));
  }
  if (analysis.job.ranks_reporting > 0) {
    add_unavailable_counters(analysis, notices);
  }
  return notices;
}

}  // namespace laggard
