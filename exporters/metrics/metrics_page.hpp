#pragma once

#include <prometheus/metric_family.h>

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "reducer/analysis/analysis.hpp"

namespace laggard {

inline constexpr std::size_t kMaxSeries = 2000;

/// Turns a job's successive analyses into metrics.
class MetricsPage {
 public:
  /// A family's values by their label values.
  using Series = std::map<std::vector<std::string>, double>;

  explicit MetricsPage(std::string_view job_id);

  /// Estimates can dip as evidence grows, so a counter gives the highest value that it has had.
  std::vector<prometheus::MetricFamily> update(const Analysis& analysis);

 private:
  std::string job_id_;
  std::map<std::string_view, Series> counters_;
};

}  // namespace laggard
