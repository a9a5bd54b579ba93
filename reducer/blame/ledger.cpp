#include "reducer/blame/ledger.hpp"

#include <algorithm>
#include <cmath>

#include "reducer/blame/tally.hpp"
#include "reducer/model/rows.hpp"

namespace laggard {
namespace {

constexpr std::size_t kMaxAccounts = 128;
constexpr std::size_t kMaxCulpritsPerNode = 8192;
constexpr std::size_t kMaxCulpritsPerWaiter = 64;
constexpr std::size_t kMaxComparisonsPerWindow = 32;
constexpr double kMajorShareOfWindow = 0.02;

RowKey account_key(RankId culprit, RegionId region) {
  return combine_ids(culprit, region);
}

double total_of_cost(const Cost& cost) {
  return cost.total();
}

double seconds_of(const std::vector<const Span*>& spans) {
  double seconds = 0;
  for (const Span* span : spans) {
    seconds += span->seconds;
  }
  return seconds;
}

/// When the culprit last stopped waiting for the witness, within (from, to].
Nanos end_of_reverse_wait(const Trail& culprit, RankId witness, Nanos from, Nanos to) {
  const std::span<const TrailSpan> spans = culprit.spans(from, to);
  const auto last = std::find_if(spans.rbegin(), spans.rend(), [witness](const TrailSpan& span) {
    return span.culprit == witness;
  });
  return last == spans.rend() ? from : std::max(from, last->exit);
}

/// Gathers the rows of one node, in which several accounts may share a path.
class CauseRows {
 public:
  explicit CauseRows(double scale) : scale_(scale) {}

  void add(const Damage& damage, RankId culprit, RegionId region, double share,
           const PathShare& path) {
    share *= scale_;
    if (damage.seconds() * share <= 0) {
      return;
    }
    Cause row = damage.to_row(share);
    row.set_variance(row.variance() + std::pow(damage.seconds() * scale_ * path.share_error, 2));
    row.set_path(path.path);
    row.set_blocked(path.blocked);
    row.set_region(region);
    row.set_culprit_seconds(path.function.culprit);
    row.set_waiter_seconds(path.function.waiter);
    if (culprit != kNoRank) {
      RankShare& named = *row.add_culprits();
      named.set_rank(culprit);
      named.set_seconds(damage.seconds() * share);
    }
    if (const auto [entry, is_new] = rows_.try_emplace(key_of(row), row); !is_new) {
      merge_row(entry->second, row);
    }
  }

  void add(const Damage& damage, RankId culprit, RegionId region, const Explanation& explanation) {
    double unexplained = 1;
    for (const PathShare& path : explanation.paths) {
      add(damage, culprit, region, path.share, path);
      unexplained -= path.share;
    }
    if (unexplained > 1e-9) {
      add(damage, culprit, region, unexplained, PathShare{});
    }
  }

  std::vector<Cause> take() {
    std::vector<Cause> rows;
    rows.reserve(rows_.size());
    for (auto& [key, row] : rows_) {
      rows.push_back(std::move(row));
    }
    return rows;
  }

 private:
  double scale_;
  std::unordered_map<RowKey, Cause> rows_;
};

/// The explanation of what is left of an account once its passed-on share has gone.
Explanation without_passing_on(Explanation explanation) {
  for (PathShare& path : explanation.paths) {
    path.share /= 1 - explanation.passed_on;
  }
  return explanation;
}

}  // namespace

std::vector<WantedTrail> Ledger::book(std::span<const Span> spans, const Window& window) {
  complaints_.clear();
  for (const Span& span : spans) {
    const RankId culprit = span.moment->culprit;
    if (!span.is_waiting() || culprit == kNoRank) {
      continue;
    }
    Account& account = account_of(culprit, span.moment->region);
    account.damage.add(span);
    by_culprit_[culprit] += cost_of(span);
    by_waiter_[span.thread->rank][culprit] += cost_of(span);
    if (span.stands_for_rank) {
      complain(culprit, span);
      if (const RankId upstream = account.passes_to();
          upstream != kNoRank && upstream != span.thread->rank) {
        complain(upstream, span);
      }
    }
  }
  prune(by_culprit_, kMaxCulpritsPerNode, total_of_cost);
  for (auto& [waiter, costs] : by_waiter_) {
    prune(costs, kMaxCulpritsPerWaiter, total_of_cost);
  }
  prune(complaints_, kMaxComparisonsPerWindow, [](const Complaint& one) { return one.seconds; });

  std::map<RankId, bool> wanted;
  for (const auto& [key, complaint] : complaints_) {
    const double longest = seconds_of(heaviest(complaint.by_waiter, seconds_of)->second);
    wanted[complaint.culprit] |=
        longest >= kMajorShareOfWindow * to_seconds(window.end - window.start);
  }
  std::vector<WantedTrail> trails;
  trails.reserve(wanted.size());
  for (const auto& [rank, is_major] : wanted) {
    trails.push_back({rank, is_major});
  }
  return trails;
}

Account& Ledger::account_of(RankId culprit, RegionId region) {
  Account& account = accounts_[account_key(culprit, region)];
  account.culprit = culprit;
  account.region = region;
  return account;
}

void Ledger::complain(RankId culprit, const Span& span) {
  Complaint& complaint = complaints_[account_key(culprit, span.moment->region)];
  complaint.culprit = culprit;
  complaint.region = span.moment->region;
  complaint.seconds += span.seconds;
  complaint.by_waiter[span.thread->rank].push_back(&span);
}

void Ledger::explain(const Trails& trails) {
  for (const auto& [key, complaint] : complaints_) {
    compare(account_of(complaint.culprit, complaint.region), complaint, trails);
  }
  complaints_.clear();
  close_small_accounts();
  main_accounts_.clear();
  for (const auto& [key, account] : accounts_) {
    const Account*& main = main_accounts_[account.culprit];
    if (main == nullptr || account.damage.seconds() > main->damage.seconds()) {
      main = &account;
    }
  }
}

void Ledger::compare(Account& account, const Complaint& complaint, const Trails& trails) {
  // Each change of witness can count a function twice or not at all, so it takes a clear lead.
  auto chosen = heaviest(complaint.by_waiter, seconds_of);
  const auto current = complaint.by_waiter.find(account.witness);
  if (current != complaint.by_waiter.end() &&
      2 * seconds_of(current->second) >= seconds_of(chosen->second)) {
    chosen = current;
  }
  account.witness = chosen->first;
  const Trail* culprit = trails.find(account.culprit);
  const Trail* witness = trails.find(account.witness);
  if (culprit == nullptr || witness == nullptr) {
    return;
  }
  Nanos from = std::max({account.compared_until, culprit->known_from, witness->known_from});
  for (const Span* span : chosen->second) {
    if (span->moment->call_exit > from) {
      from = end_of_reverse_wait(*culprit, account.witness, from, span->first);
      account.comparison.add_stretch(*culprit, account.culprit, *witness, from,
                                     span->moment->call_exit);
      from = std::max(from, span->moment->call_exit);
    }
  }
  account.compared_until = from;
  account.upstream = culprit->upstream == account.witness ? kNoRank : culprit->upstream;
  account.explanation = account.comparison.explanation();
  if (account.upstream == kNoRank) {
    account.explanation.passed_on = 0;
  }
}

void Ledger::close_small_accounts() {
  prune(
      accounts_, kMaxAccounts, [](const Account& account) { return account.damage.seconds(); },
      [this](const Account& account) {
        Account& small = small_accounts_[account.region];
        small.damage.add(account.damage, 1, false);
        small.comparison.merge(account.comparison);
      });
}

std::vector<Cause> Ledger::causes(double scale) const {
  std::unordered_map<RowKey, Damage> received;
  std::map<RegionId, Comparison> pooled;
  for (const auto& [region, small] : small_accounts_) {
    pooled[region] = small.comparison;
  }
  for (const auto& [key, account] : accounts_) {
    if (account.passes_to() != kNoRank) {
      received[account_key(account.upstream, account.region)].add(
          account.damage, account.explanation.passed_on, true);
    } else if (account.explanation.paths.empty()) {
      pooled[account.region].merge(account.comparison);
    }
  }

  // Where the slow rank keeps changing, no one of them shows enough alone, but together they do.
  std::map<RegionId, Explanation> pooled_explanations;
  for (const auto& [region, comparison] : pooled) {
    pooled_explanations[region] = comparison.explanation();
  }

  CauseRows rows(scale);
  for (const auto& [key, account] : accounts_) {
    Damage damage;
    damage.add(account.damage, 1 - account.explanation.passed_on, false);
    if (const auto passed = received.extract(key)) {
      damage.add(passed.mapped(), 1, false);
    }
    const bool is_pooled = account.explanation.paths.empty() && account.passes_to() == kNoRank;
    rows.add(
        damage, account.culprit, account.region,
        is_pooled ? pooled_explanations[account.region] : without_passing_on(account.explanation));
  }
  for (const auto& [key, account] : accounts_) {
    if (const auto passed = received.extract(account_key(account.upstream, account.region))) {
      rows.add(passed.mapped(), account.upstream, account.region, Explanation{});
    }
  }
  for (const auto& [region, small] : small_accounts_) {
    rows.add(small.damage, kNoRank, region, pooled_explanations[region]);
  }
  return rows.take();
}

Ledger::Costs Ledger::after_passing_on(const Costs& costs) const {
  Costs result;
  for (const auto& [culprit, cost] : costs) {
    const auto main = main_accounts_.find(culprit);
    const double passed = main == main_accounts_.end() ? 0 : main->second->explanation.passed_on;
    if (passed < 1) {
      result[culprit] += {cost.direct * (1 - passed), cost.propagated * (1 - passed)};
    }
    if (passed > 0) {
      result[main->second->upstream] += {0, cost.total() * passed};
    }
  }
  return result;
}

RankId Ledger::upstream_of(RankId waiter) const {
  const auto entry = by_waiter_.find(waiter);
  if (entry == by_waiter_.end()) {
    return kNoRank;
  }
  const Costs costs = after_passing_on(entry->second);
  return costs.empty() ? kNoRank : heaviest(costs, total_of_cost)->first;
}

void Ledger::write_culprits(Profile& profile, double scale) const {
  for (const auto& [rank, cost] : after_passing_on(by_culprit_)) {
    Culprit& row = *profile.add_culprits();
    row.set_rank(rank);
    row.set_direct_seconds(cost.direct * scale);
    row.set_propagated_seconds(cost.propagated * scale);
  }
}

void Ledger::write_waited_for(Rank& rank) const {
  const auto entry = by_waiter_.find(static_cast<RankId>(rank.rank()));
  if (entry == by_waiter_.end()) {
    return;
  }
  for (const auto& [culprit, cost] : after_passing_on(entry->second)) {
    RankShare& share = *rank.add_waited_for();
    share.set_rank(culprit);
    share.set_seconds(cost.total());
  }
}

}  // namespace laggard
