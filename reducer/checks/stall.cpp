#include "reducer/checks/stall.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>

#include "reducer/checks/checks.hpp"
#include "reducer/checks/hang.hpp"
#include "reducer/findings/phrases.hpp"

namespace laggard {
namespace {

constexpr Nanos kRestBeforeStall = to_nanos(5);
constexpr Nanos kRestBeforeWarning = to_nanos(120);
constexpr std::size_t kMaxListedWaits = 4;
constexpr std::size_t kMaxListedStacks = 6;
constexpr std::size_t kMaxListedFrames = 5;

struct Standstill {
  Nanos since = 0;
  std::size_t ranks = 0;
  RankSet outside;  ///< alive, and not in MPI
  std::vector<const StuckRank*> waiting;
  RankSet finalized;
};

Standstill survey(const Profile& profile) {
  Standstill standstill;
  for (const StuckRank& row : profile.stuck_ranks()) {
    if (row.since_ns() == 0) {
      continue;
    }
    ++standstill.ranks;
    standstill.since = std::max(standstill.since, row.since_ns());
    const auto rank = static_cast<RankId>(row.rank());
    if (row.finalized_ns() != 0) {
      (row.has_thread_that_may_call() ? standstill.outside : standstill.finalized).push_back(rank);
    } else if (was_seen_alive(row) && row.calls().empty()) {
      standstill.outside.push_back(rank);
    } else if (was_seen_alive(row)) {
      standstill.waiting.push_back(&row);
    }
  }
  return standstill;
}

/// Those outside MPI that a wait names; all of them once a wait names no one.
RankSet find_awaited(const Standstill& standstill) {
  std::set<RankId> named;
  for (const StuckRank* row : standstill.waiting) {
    for (const StuckRank::Call& call : row->calls()) {
      for (const StuckRank::Operation& operation : call.awaited()) {
        if (operation.partner() < 0 || operation.kind() == StuckRank::Operation::COLLECTIVE) {
          return standstill.outside;
        }
        named.insert(operation.partner());
      }
    }
  }
  RankSet awaited = standstill.outside;
  std::erase_if(awaited, [&](RankId rank) { return !named.contains(rank); });
  return awaited.empty() ? standstill.outside : awaited;
}

std::string describe_stack(const ProfileIndex& index, const StackGroup& group) {
  const std::vector<FunctionId> stack = index.stack_of(group.path);
  std::string frames;
  for (std::size_t depth = 0; depth < std::min(stack.size(), kMaxListedFrames); ++depth) {
    frames += (depth == 0 ? "" : " < ") +
              short_name(index.function_name(stack[stack.size() - 1 - depth]));
  }
  return fmt::format("Stack of {}: {}", name_ranks(group.ranks),
                     frames.empty() ? "not sampled" : frames);
}

std::vector<std::string> list_evidence(const ProfileIndex& index, const Standstill& standstill) {
  std::vector<std::string> lines;
  const std::vector<StackGroup> groups = current_stacks(index.profile());
  for (std::size_t group = 0; group < std::min(groups.size(), kMaxListedStacks); ++group) {
    lines.push_back(describe_stack(index, groups[group]));
  }
  for (std::size_t wait = 0; wait < std::min(standstill.waiting.size(), kMaxListedWaits); ++wait) {
    const StuckRank& row = *standstill.waiting[wait];
    const StuckRank::Call& call = row.calls(0);
    lines.push_back(describe_wait(row, call, call.awaited().empty() ? nullptr : &call.awaited(0)));
  }
  if (!standstill.finalized.empty()) {
    lines.push_back(fmt::format("In MPI_Finalize: {}.", name_ranks(standstill.finalized)));
  }
  return lines;
}

}  // namespace

std::vector<StackGroup> current_stacks(const Profile& profile) {
  std::map<RankId, PathId> paths;
  for (const StuckRank& row : profile.stuck_ranks()) {
    if (row.since_ns() != 0 && row.finalized_ns() == 0) {
      paths[static_cast<RankId>(row.rank())] = row.path();
    }
  }
  for (const Rank& rank : profile.ranks()) {
    // Sampling ends at MPI_Finalize, so the last stack would show where the rank no longer is.
    if (rank.state() != Rank::FINALIZED) {
      paths[static_cast<RankId>(rank.rank())] = rank.last_path();
    }
  }
  std::map<PathId, RankSet> by_path;
  for (const auto& [rank, path] : paths) {
    by_path[path].push_back(rank);
  }
  std::vector<StackGroup> groups;
  groups.reserve(by_path.size());
  for (auto& [path, ranks] : by_path) {
    groups.push_back({.ranks = std::move(ranks), .path = path});
  }
  std::ranges::sort(groups, {}, [](const StackGroup& group) {
    return std::pair(group.ranks.size(), group.ranks.front());
  });
  return groups;
}

std::optional<Finding> find_stall(const ProfileIndex& index) {
  const Profile& profile = index.profile();
  const Standstill standstill = survey(profile);
  const Nanos duration = profile.totals().end_ns() - standstill.since;
  const bool someone_waits =
      !standstill.waiting.empty() || (!standstill.finalized.empty() && !standstill.outside.empty());
  if (standstill.ranks < profile.totals().ranks() || !someone_waits ||
      duration < kRestBeforeStall || profile.job().state() == Job::COMPLETED) {
    return std::nullopt;
  }
  const bool is_running = profile.job().state() == Job::RUNNING;
  const RankSet awaited = find_awaited(standstill);
  return Finding{
      .kind = "stall",
      .severity = is_running ? Severity::kCost : Severity::kError,
      .ranks = awaited,
      .message = fmt::format(
          "Stall: no MPI call {} completed for {}. {}", is_running ? "has" : "had",
          format_seconds(to_seconds(duration)),
          awaited.empty()
              ? "All ranks are in MPI or polling, and their waits may yet end."
              : fmt::format("The others wait for {}, outside MPI.", name_ranks(awaited))),
      .cost_seconds = to_seconds(duration) *
                      static_cast<double>(standstill.waiting.size() + standstill.finalized.size()),
      .evidence = list_evidence(index, standstill),
      .advice =
          "A long computation or transfer looks the same. If none is expected here, start "
          "with the rarest stack."};
}

std::optional<Finding> find_long_stall(const Profile& profile) {
  const Standstill standstill = survey(profile);
  const bool is_long = standstill.ranks >= profile.totals().world_size() &&
                       profile.totals().end_ns() - standstill.since >= kRestBeforeWarning;
  return is_long ? find_stall(ProfileIndex(profile)) : std::nullopt;
}

}  // namespace laggard
