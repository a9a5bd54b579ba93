#include <fmt/format.h>

#include "reducer/analysis/causes.hpp"
#include "reducer/analysis/diagnosis.hpp"
#include "reducer/analysis/figures.hpp"
#include "reducer/findings/phrases.hpp"

namespace laggard {
namespace {

// Waiting with no single cause is only worth a finding from this share of the core time on.
constexpr double kDiffuseShare = 0.05;
// Beyond this, the ratio is mostly the noise of the few samples on the other side.
constexpr double kLargestSlowdownShown = 30;
// Below this, exact times alone name the busiest rank, unless it was kept from its CPU.
constexpr double kPlainImbalance = 0.85;

bool takes_turns(const CauseSummary& cause, const Analysis& analysis) {
  return cause.ranks.size() > 1 &&
         (cause.ranks.size() >= analysis.job.ranks ||
          (!cause.waiters.empty() && std::ranges::includes(cause.ranks, cause.waiters)));
}

std::string cause_message(const ProfileIndex& index, const CauseSummary& cause,
                          const Analysis& analysis) {
  const std::string function = short_name(cause.function);
  const std::string ranks =
      name_ranks_and_hosts(index, cause.ranks) + (cause.has_more_ranks ? ", among others," : "");
  const char* const blocked = cause.blocked ? ", blocked off the CPU" : "";
  const double slowdown = cause.slowdown.value_or(kLargestSlowdownShown);
  if (takes_turns(cause, analysis)) {
    const std::string how =
        slowdown < kLargestSlowdownShown ? fmt::format("takes {:.1f}x as long", slowdown) : "runs";
    return fmt::format("{} {} on a different rank from step to step ({}){}.", function, how,
                       name_ranks(cause.ranks), blocked);
  }
  if (slowdown >= kLargestSlowdownShown) {
    return fmt::format("{} {} on {} while the other ranks have nothing to do.", function,
                       cause.blocked ? "blocks" : "runs", ranks);
  }
  return fmt::format("{} on {} takes {:.1f}x as long as on the other ranks{}.", function, ranks,
                     slowdown, blocked);
}

std::string who_waits(const CauseSummary& cause, const Analysis& analysis) {
  // A profile keeps only the first few of many waiters.
  constexpr std::size_t kWaitersNamed = 8;
  const bool is_named = !cause.waiters.empty() && cause.waiters.size() <= kWaitersNamed &&
                        !takes_turns(cause, analysis);
  std::string text = is_named ? capitalised(name_ranks(cause.waiters)) : "The others";
  text += is_named && cause.waiters.size() == 1 ? " waits for it" : " wait for it";
  if (!cause.wait_call.empty()) {
    text += " in " + cause.wait_call;
  }
  text += fmt::format(" ({})", words_of(cause.wait_kind));
  if (!cause.wait_caller.empty()) {
    text += ", called from " + short_name(cause.wait_caller);
  }
  return text + ".";
}

std::string cost_sentence(const CauseSummary& cause) {
  std::string text =
      fmt::format("It causes an estimated {} (+-{}) of waiting",
                  format_seconds(cause.caused_wait_seconds), format_seconds(cause.error_seconds));
  if (cause.propagated_seconds > kRealShare * cause.caused_wait_seconds) {
    text +=
        fmt::format(": {} directly, and {} through ranks that it made late",
                    format_seconds(cause.direct_seconds), format_seconds(cause.propagated_seconds));
  }
  return text + ".";
}

void add_function_evidence(const FunctionSummary& function, Finding& finding) {
  const Range& seconds = function.self_seconds;
  finding.evidence.push_back(
      fmt::format("Over the run it takes from {} to {} a rank, most on rank {}.",
                  format_seconds(seconds.min), format_seconds(seconds.max), seconds.max_rank));
  if (const double excess = function.critical_imbalance_seconds.value_or(0); excess > 0) {
    finding.evidence.push_back(
        fmt::format("It holds {} of the critical path, {} more than its mean over ranks.",
                    format_seconds(seconds.mean + excess), format_seconds(excess)));
  }
  if (!function.lines.empty()) {
    finding.evidence.push_back(
        fmt::format("Its hottest line is {}:{}.", function.lines[0].file, function.lines[0].line));
  }
}

std::string cause_advice(const CauseSummary& cause, const Analysis& analysis) {
  if (cause.blocked) {
    return "Take the file I/O, sleep or lock off the critical path: do it less often, in the "
           "background, or on all ranks at once.";
  }
  if (takes_turns(cause, analysis)) {
    return "Rebalance more often, or synchronise less often so that the differences average out.";
  }
  if (cause.slowdown.value_or(kLargestSlowdownShown) >= kLargestSlowdownShown) {
    return "Share this work among the ranks, or overlap it with their work.";
  }
  return fmt::format("Give {} less of this work, by another decomposition or by load balancing.",
                     name_ranks(cause.ranks));
}

std::string predict_balanced(const Analysis& analysis, double elapsed_seconds) {
  return fmt::format("Balancing it would cut the run{} from {} to about {}.",
                     analysis.job.state == Job::RUNNING ? " so far" : "",
                     format_seconds(analysis.job.elapsed_seconds), format_seconds(elapsed_seconds));
}

std::string predict_without(const Analysis& analysis, double wait_seconds) {
  const BlameScope run{.regions = {},
                       .elapsed_seconds = analysis.job.elapsed_seconds,
                       .time = analysis.time,
                       .ranks = analysis.job.ranks_reporting};
  return predict_balanced(analysis, balanced_elapsed(run, wait_seconds));
}

Finding cause_finding(const ProfileIndex& index, const CauseSummary& cause,
                      const Analysis& analysis) {
  Finding finding{.kind = "load_imbalance",
                  .ranks = cause.ranks,
                  .message = cause_message(index, cause, analysis),
                  .cost_seconds = cause.caused_wait_seconds,
                  .error_seconds = cause.error_seconds,
                  .evidence = {who_waits(cause, analysis), cost_sentence(cause)},
                  .advice = cause_advice(cause, analysis),
                  .prediction = predict_balanced(analysis, cause.balanced_elapsed_seconds),
                  .function = cause.function_id};
  const auto function =
      std::ranges::find(analysis.functions, cause.function_id, &FunctionSummary::id);
  if (function != analysis.functions.end()) {
    add_function_evidence(*function, finding);
  }
  return finding;
}

Finding spread_out_finding(const ProfileIndex& index, const Analysis& analysis) {
  const Blame& blame = analysis.blame;
  return {.kind = "load_imbalance",
          .ranks = blame.minor_ranks,
          .message = fmt::format("Many functions each take a little longer on {}.",
                                 name_ranks_and_hosts(index, blame.minor_ranks)),
          .cost_seconds = blame.minor_seconds,
          .error_seconds = analysis.time.waits.error,
          .evidence = {fmt::format("Together they cause an estimated {} of waiting.",
                                   format_seconds(blame.minor_seconds))},
          .advice = "Even out the data that the ranks hold, by another decomposition.",
          .prediction = predict_without(analysis, blame.minor_seconds)};
}

Finding busiest_rank_finding(const ProfileIndex& index, const Analysis& analysis) {
  const Range& useful = analysis.time.useful_seconds;
  const double cost = (useful.max - useful.mean) * analysis.job.ranks_reporting;
  return {.kind = "load_imbalance",
          .ranks = {useful.max_rank},
          .message = fmt::format("{} spends {} outside MPI, and the mean rank {}.",
                                 capitalised(name_ranks_and_hosts(index, {useful.max_rank})),
                                 format_seconds(useful.max), format_seconds(useful.mean)),
          .cost_seconds = cost,
          .evidence = {"These times are exact, but the samples do not single out a function."},
          .advice = "Run for longer, or raise --sample-rate, to find the function.",
          .prediction = predict_without(analysis, cost)};
}

Finding unexplained_finding(const Analysis& analysis, double seconds) {
  Finding finding{
      .kind = "unexplained_waiting",
      .message = fmt::format("{} of the waiting cannot be put down to any one rank or function.",
                             format_seconds(seconds)),
      .cost_seconds = seconds,
      .error_seconds = analysis.time.waits.error,
      .advice =
          "This is typical of system noise and of many short steps: pin the ranks, leave a core "
          "to the system, or synchronise less often."};
  const auto call = std::ranges::max_element(analysis.calls, {}, &CallSummary::wait_seconds);
  if (call != analysis.calls.end() && call->wait_seconds > 0) {
    finding.evidence.push_back(fmt::format("The call with the most waiting is {}, with {}.",
                                           call->call, format_seconds(call->wait_seconds)));
  }
  return finding;
}

bool is_plainly_imbalanced(const Analysis& analysis) {
  const TimeSplit& time = analysis.time;
  const double excess =
      (time.useful_seconds.max - time.useful_seconds.mean) * analysis.job.ranks_reporting;
  return analysis.efficiency.load_balance.value_or(1) < kPlainImbalance &&
         time.useful_seconds.mean < kPlainImbalance * time.useful_seconds.max &&
         excess >= 2 * kDiffuseShare * time.core_seconds && time.preempted_seconds < excess / 4;
}

}  // namespace

std::vector<Finding> find_imbalance(const ProfileIndex& index, const Analysis& analysis,
                                    const SlowHardware& hardware) {
  const Blame& blame = analysis.blame;
  const double diffuse_limit = std::max(kDiffuseShare * analysis.time.core_seconds,
                                        kErrorsBeyondNoise * analysis.time.waits.error);
  std::vector<Finding> findings;
  for (const CauseSummary& cause : blame.causes) {
    findings.push_back(cause_finding(index, cause, analysis));
  }
  if (blame.minor_seconds > diffuse_limit && blame.minor_ranks.size() < analysis.job.ranks) {
    findings.push_back(spread_out_finding(index, analysis));
  }
  std::erase_if(findings, [&](const Finding& finding) {
    return !finding.ranks.empty() && std::ranges::includes(hardware.on_slow_cores, finding.ranks);
  });
  if (findings.empty() && hardware.findings.empty() && is_plainly_imbalanced(analysis)) {
    findings.push_back(busiest_rank_finding(index, analysis));
  }
  double unexplained = analysis.time.waits.total;
  for (const Finding& finding : findings) {
    unexplained -= finding.cost_seconds;
  }
  for (const Finding& finding : hardware.findings) {
    unexplained -= finding.cost_seconds;
  }
  if (unexplained > diffuse_limit) {
    findings.push_back(unexplained_finding(analysis, unexplained));
  }
  return findings;
}

}  // namespace laggard
