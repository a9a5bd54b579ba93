#include "reducer/timeline/episode_picker.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace laggard {
namespace {

// A kept window gives way only for more than this, so that noise does not keep all nodes copying.
constexpr double kReplacingMargin = 0.005;
constexpr double kClearlyWorse = 0.05;
constexpr double kEmptySlotShare = 2;

}  // namespace

std::optional<std::uint32_t> EpisodePicker::offer(std::uint64_t window_number,
                                                  double useful_share) {
  if (std::isnan(useful_share) || window_number <= latest_window_) {
    return std::nullopt;
  }
  latest_window_ = window_number;
  const double share = std::clamp(useful_share, 0.0, 1.0);
  ++windows_by_share_[std::lround(share * kShareSteps)];
  const auto slot = slot_for(share);
  if (slot) {
    kept_shares_[*slot] = share;
  }
  return slot;
}

double EpisodePicker::median_share() const {
  const auto windows =
      std::accumulate(windows_by_share_.begin(), windows_by_share_.end(), std::uint64_t{0});
  std::size_t step = 0;
  for (std::uint64_t seen = windows_by_share_[0]; 2 * seen <= windows;) {
    seen += windows_by_share_[++step];
  }
  return static_cast<double>(step) / kShareSteps;
}

std::optional<std::uint32_t> EpisodePicker::slot_for(double share) const {
  const auto worst = std::span(kept_shares_).first(kTypicalEpisodeSlot);
  const auto share_in = [](const std::optional<double>& kept) {
    return kept.value_or(kEmptySlotShare);
  };
  const auto mildest = std::ranges::max_element(worst, {}, share_in);
  const auto mildest_slot = static_cast<std::uint32_t>(mildest - worst.begin());
  const bool is_among_worst = share + kReplacingMargin < share_in(*mildest);
  const bool is_worst_yet =
      share + kReplacingMargin < share_in(*std::ranges::min_element(worst, {}, share_in));
  const double median = median_share();

  if (is_worst_yet || (is_among_worst && share + kClearlyWorse < median)) {
    return mildest_slot;
  }
  const std::optional<double>& typical = kept_shares_[kTypicalEpisodeSlot];
  if (!typical || std::abs(share - median) + kReplacingMargin < std::abs(*typical - median)) {
    return kTypicalEpisodeSlot;
  }
  if (is_among_worst && share + kReplacingMargin < median) {
    return mildest_slot;
  }
  return std::nullopt;
}

}  // namespace laggard
