#include "reducer/blame/pace.hpp"

#include <algorithm>
#include <cmath>

namespace laggard {
namespace {

constexpr float kLeastLead = 0.03F;
constexpr double kLeastPartOfWaiting = 0.2;
constexpr int kMaxRounds = 128;

/// Whether the culprit is nearer to the waiter than to its own pacer in how much it has to do.
bool only_keeps_pace(const Standing& culprit, const Standing& waiter) {
  return culprit.pacer != kNoRank &&
         2 * (culprit.useful_share - waiter.useful_share) <
             culprit.pacer_share - waiter.useful_share &&
         culprit.pacer_share - culprit.useful_share > kLeastLead;
}

}  // namespace

void Pace::set_shares(RankId rank, float useful_share, float steady_share) {
  own_[rank].useful_share = useful_share;
  own_[rank].steady_share = steady_share;
}

void Pace::pass_blame_on(JudgedWindow& judged, const Standings& heard) {
  const std::vector<Waiter> waiters = waiters_in(judged);
  bool has_news = true;
  for (int round = 0; has_news && round < kMaxRounds; ++round) {
    has_news = false;
    for (const Waiter& waiter : waiters) {
      has_news = learn_pacer(waiter, heard) || has_news;
    }
  }
  for (JudgedThread& thread : judged.threads) {
    const Standing& waiter = own_[thread.rank];
    for (Moment& moment : thread.moments) {
      if (moment.culprit == kNoRank) {
        continue;
      }
      const Standing& culprit = standing_of(moment.culprit, heard);
      if (culprit.pacer != thread.rank && only_keeps_pace(culprit, waiter)) {
        moment.culprit = culprit.pacer;
      }
    }
  }
}

std::vector<Pace::Waiter> Pace::waiters_in(const JudgedWindow& judged) {
  std::vector<Waiter> waiters;
  const auto ticks = static_cast<double>(judged.window.ticks.size());
  for (const JudgedThread& thread : judged.threads) {
    if (ticks == 0 || (!waiters.empty() && waiters.back().rank == thread.rank)) {
      continue;
    }
    Waiter& waiter = waiters.emplace_back();
    waiter.rank = thread.rank;
    for (const Moment& moment : thread.moments) {
      if (moment.culprit != kNoRank) {
        waiter.culprits[moment.culprit] += 1 / ticks;
        waiter.share += 1 / ticks;
      }
    }
    double& mean = waiting_shares_.try_emplace(thread.rank, waiter.share).first->second;
    mean = std::min<double>(std::lerp(mean, waiter.share, ticks / (ticks + 20)),
                            1 - own_[thread.rank].useful_share);
  }
  return waiters;
}

bool Pace::learn_pacer(const Waiter& waiter, const Standings& heard) {
  if (waiter.culprits.empty()) {
    return false;
  }
  Standing& own = own_[waiter.rank];
  RankId pacer = kNoRank;
  float pacer_share =
      own.useful_share + std::max(kLeastLead, static_cast<float>(waiting_shares_[waiter.rank] / 2));
  for (const auto& [rank, share] : waiter.culprits) {
    const Standing& culprit = standing_of(rank, heard);
    const bool follows = only_keeps_pace(culprit, own);
    const RankId candidate = follows ? culprit.pacer : rank;
    const float candidate_share = follows ? culprit.pacer_share : culprit.steady_share;
    // Among few ticks any one may be the telling one.
    const bool matters = follows || share >= kLeastPartOfWaiting * waiter.share;
    if (matters && candidate != waiter.rank && candidate_share > pacer_share) {
      pacer = candidate;
      pacer_share = candidate_share;
    }
  }
  const bool is_news = pacer != own.pacer && pacer != kNoRank;
  own.pacer = pacer;
  own.pacer_share = pacer_share;
  return is_news;
}

void Pace::check_pacers(const Trails& trails, const Window& window) {
  std::unordered_map<RankId, double> pacers_waiting;
  for (auto& [rank, standing] : own_) {
    const Trail* trail = trails.find(standing.pacer);
    if (trail == nullptr) {
      continue;
    }
    const auto [waiting, is_new] = pacers_waiting.try_emplace(standing.pacer);
    if (is_new) {
      for (const TrailSpan& span : trail->spans(window.start, window.end)) {
        waiting->second += span.culprit == kTransfer ? 0 : span.seconds;
      }
    }
    if (2 * waiting->second > waiting_shares_[rank] * to_seconds(window.end - window.start)) {
      standing.pacer = kNoRank;
    }
  }
}

const Standing& Pace::standing_of(RankId rank, const Standings& heard) const {
  static const Standing unknown;
  if (const auto own = own_.find(rank); own != own_.end()) {
    return own->second;
  }
  const auto other = heard.find(rank);
  return other == heard.end() ? unknown : other->second;
}

}  // namespace laggard
