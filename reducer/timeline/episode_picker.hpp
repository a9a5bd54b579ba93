#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "reducer/model/timeline_rows.hpp"

namespace laggard {

/// Chooses, as a run goes by, the windows to keep in full: the worst ones and a typical one.
class EpisodePicker {
 public:
  /// The slot that this window should take, if any. A window offered before is ignored.
  std::optional<std::uint32_t> offer(std::uint64_t window_number, double useful_share);

 private:
  static constexpr std::size_t kShareSteps = 200;

  [[nodiscard]] double median_share() const;
  [[nodiscard]] std::optional<std::uint32_t> slot_for(double share) const;

  std::optional<std::uint64_t> latest_window_;
  std::array<std::uint64_t, kShareSteps + 1> windows_by_share_{};
  std::array<std::optional<double>, kTypicalEpisodeSlot + 1> kept_shares_;
};

}  // namespace laggard
