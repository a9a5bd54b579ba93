#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "reducer/blame/account.hpp"
#include "reducer/blame/trails.hpp"
#include "reducer/model/profile.pb.h"

namespace laggard {

/// Books the waiting of a node's ranks against its culprits, and finds the functions behind it.
/// Explanations are drawn anew from all evidence so far, so early waits are explained in hindsight.
class Ledger {
 public:
  /// Books a window's waits, and returns the trails that would explain them.
  std::vector<WantedTrail> book(std::span<const Span> spans, const Window& window);
  /// Compares the booked window's culprits with their waiters. `spans` must still be alive.
  void explain(const Trails& trails);

  /// The rank behind most of a local rank's waiting.
  [[nodiscard]] RankId upstream_of(RankId waiter) const;

  [[nodiscard]] std::vector<Cause> causes(double scale) const;
  void write_culprits(Profile& profile, double scale) const;
  void write_waited_for(Rank& rank) const;

 private:
  /// One window's waits for one account's culprit.
  struct Complaint {
    RankId culprit = kNoRank;
    RegionId region = 0;
    double seconds = 0;
    std::unordered_map<RankId, std::vector<const Span*>> by_waiter;
  };

  using Costs = std::unordered_map<RankId, Cost>;

  Account& account_of(RankId culprit, RegionId region);
  void complain(RankId culprit, const Span& span);
  void compare(Account& account, const Complaint& complaint, const Trails& trails);
  void close_small_accounts();
  [[nodiscard]] Costs after_passing_on(const Costs& costs) const;

  std::unordered_map<RowKey, Account> accounts_;
  std::unordered_map<RankId, const Account*> main_accounts_;  ///< each culprit's largest
  std::map<RegionId, Account> small_accounts_;
  std::unordered_map<RowKey, Complaint> complaints_;
  Costs by_culprit_;
  std::unordered_map<RankId, Costs> by_waiter_;
};

}  // namespace laggard
