#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>

#include "exporters/metrics/metrics_page.hpp"

namespace laggard {

/// Takes a family's values, most important first, until it has as many series as it may.
class SeriesSink {
 public:
  explicit SeriesSink(std::size_t limit) : limit_(limit) {}

  /// Values whose labels read the same add up. One that is empty or not finite makes no series.
  void add(std::optional<double> value, std::initializer_list<std::string_view> labels = {});

  [[nodiscard]] MetricsPage::Series take() { return std::move(series_); }

 private:
  std::size_t limit_;
  MetricsPage::Series series_;
};

struct Family {
  std::string_view name;  ///< a counter if it ends in _total, and otherwise a gauge
  std::string_view help;
  void (*fill)(const Analysis&, SeriesSink&);
  std::array<std::string_view, 2> labels{};
  std::size_t max_series = 1;
};

std::span<const Family> metric_families();

}  // namespace laggard
