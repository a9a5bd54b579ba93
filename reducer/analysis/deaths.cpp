#include <fmt/format.h>

#include <csignal>
#include <cstring>

#include "reducer/analysis/diagnosis.hpp"
#include "reducer/analysis/figures.hpp"
#include "reducer/findings/phrases.hpp"

namespace laggard {
namespace {

// A rank's last sign of life is only this exact.
constexpr double kSameMomentSeconds = 0.1;

bool has_ended_early(const Rank& rank) {
  return rank.state() == Rank::EXITED || rank.state() == Rank::ABORTED ||
         rank.state() == Rank::DIED;
}

// A launcher ends the remaining ranks with these signals once one has failed.
bool ended_by_itself(const Rank& rank) {
  const int signal = rank.end_code();
  return rank.state() != Rank::DIED || (signal != 0 && signal != SIGTERM && signal != SIGKILL);
}

const Rank& first_to_go(std::vector<const Rank*>& dead) {
  std::ranges::stable_sort(dead, {}, &Rank::end_ns);
  const auto found = std::ranges::find_if(dead, [&](const Rank* rank) {
    return ended_by_itself(*rank) &&
           seconds_between(dead.front()->end_ns(), rank->end_ns()) < kSameMomentSeconds;
  });
  return found == dead.end() ? *dead.front() : **found;
}

std::string how_it_ended(const Rank& rank) {
  if (rank.state() == Rank::ABORTED) {
    return fmt::format("called MPI_Abort with code {}", rank.end_code());
  }
  if (rank.state() == Rank::EXITED) {
    return "exited without MPI_Finalize";
  }
  if (rank.end_code() <= 0 || rank.end_code() >= SIGRTMIN) {
    return "died";
  }
  return fmt::format("died of signal {} ({})", rank.end_code(), ::strsignal(rank.end_code()));
}

std::string last_seen_in(const ProfileIndex& index, const Rank& rank) {
  const FunctionId function = index.owner_of(rank.last_path());
  return function == 0 ? "" : ", last seen in " + short_name(index.function_name(function));
}

// Nothing but the clock singles it out, and the clock barely does.
bool is_first_by_a_hair(const Rank& first, const std::vector<const Rank*>& dead) {
  return dead.size() > 1 && !ended_by_itself(first) &&
         seconds_between(first.end_ns(), dead[1]->end_ns()) < kSameMomentSeconds;
}

}  // namespace

std::optional<Finding> find_first_death(const ProfileIndex& index, const Analysis& analysis) {
  std::vector<const Rank*> dead;
  for (const Rank& rank : index.profile().ranks()) {
    if (has_ended_early(rank)) {
      dead.push_back(&rank);
    }
  }
  if (dead.empty()) {
    return {};
  }
  const Rank& first = first_to_go(dead);
  const auto first_rank = static_cast<RankId>(first.rank());
  const FunctionId function = index.owner_of(first.last_path());
  const bool is_unsure = is_first_by_a_hair(first, dead);
  const char* const order = is_unsure ? "probably went first: it " : "went first: it ";
  Finding finding{
      .kind = "rank_died",
      .severity = Severity::kError,
      .ranks = {first_rank},
      .message = fmt::format("{} {}{}, {} into the run{}.",
                             capitalised(name_ranks_and_hosts(index, {first_rank})),
                             dead.size() > 1 ? order : "", how_it_ended(first),
                             format_seconds(seconds_between(analysis.job.start_ns, first.end_ns())),
                             last_seen_in(index, first)),
      .advice = ended_by_itself(first)
                    ? "Read the job's own error output, then run this rank under a debugger."
                    : "Read the job's error output, and check its time and memory limits.",
      .function = function};
  if (function != 0) {
    finding.evidence.push_back(fmt::format("Its last known stack: {}.",
                                           format_stack(frames_of(index, first.last_path()))));
  }
  RankSet followers;
  for (const Rank* rank : dead) {
    if (rank != &first) {
      followers.push_back(static_cast<RankId>(rank->rank()));
    }
  }
  if (!followers.empty()) {
    finding.evidence.push_back(
        fmt::format("{} followed within {}.", capitalised(name_ranks(followers)),
                    format_seconds(std::max(seconds_between(first.end_ns(), dead.back()->end_ns()),
                                            kSameMomentSeconds))));
  }
  // No rank is at fault, and the verdict can say why the job was too slow for its time limit.
  if (analysis.job.state == Job::KILLED && is_unsure) {
    finding.severity = Severity::kNote;
    finding.message =
        fmt::format("The ranks were ended together, {} among the first{}.",
                    name_ranks_and_hosts(index, {first_rank}), last_seen_in(index, first));
  }
  // A program that merely leaves out MPI_Finalize has still done its work.
  if (analysis.job.state == Job::COMPLETED && first.state() == Rank::EXITED) {
    finding.severity = Severity::kNote;
    finding.advice = "Call MPI_Finalize before the program ends.";
  }
  return finding;
}

}  // namespace laggard
