#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <string>

#include "exporters/common/layout.hpp"
#include "reducer/analysis/analysis.hpp"

namespace laggard {

struct Screen {
  std::size_t width = kPageWidth;
  std::optional<std::size_t> height;  ///< lines beyond it are cut
  bool has_colour = false;
};

/// The live view. It remembers the efficiencies that it has shown, to draw their course.
class TopView {
 public:
  /// `age_seconds` is how old the analysed profile is.
  std::string frame(const Analysis& analysis, double age_seconds, const Screen& screen);

 private:
  [[nodiscard]] std::string efficiency_lines(const Analysis& analysis, const Screen& screen) const;

  std::deque<Efficiency> history_;
  double last_elapsed_seconds_ = -1;
};

}  // namespace laggard
