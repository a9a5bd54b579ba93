#include "exporters/metrics/metrics_page.hpp"

#include <algorithm>
#include <cmath>

#include "exporters/common/escape.hpp"
#include "exporters/metrics/families.hpp"

namespace laggard {
namespace {

constexpr std::size_t kLongestLabel = 256;

std::string label_value(std::string_view text) {
  return clip(printable(text), kLongestLabel);
}

void raise_counters(MetricsPage::Series& highest, const MetricsPage::Series& latest,
                    std::size_t limit) {
  for (const auto& [labels, value] : latest) {
    highest[labels] = std::max(highest[labels], value);
  }
  while (highest.size() > limit) {
    highest.erase(std::ranges::min_element(highest, {}, &MetricsPage::Series::value_type::second));
  }
}

}  // namespace

void SeriesSink::add(std::optional<double> value, std::initializer_list<std::string_view> labels) {
  if (!value || !std::isfinite(*value) || series_.size() >= limit_) {
    return;
  }
  std::vector<std::string> values(labels.size());
  std::ranges::transform(labels, values.begin(), label_value);
  series_[std::move(values)] += *value;
}

MetricsPage::MetricsPage(std::string_view job_id) : job_id_(label_value(job_id)) {}

std::vector<prometheus::MetricFamily> MetricsPage::update(const Analysis& analysis) {
  std::vector<prometheus::MetricFamily> page;
  for (const Family& family : metric_families()) {
    SeriesSink sink(family.max_series);
    family.fill(analysis, sink);
    const MetricsPage::Series latest = sink.take();
    const bool is_counter = family.name.ends_with("_total");
    if (is_counter) {
      raise_counters(counters_[family.name], latest, family.max_series);
    }
    prometheus::MetricFamily written{
        .name = "laggard_" + std::string(family.name),
        .help = std::string(family.help),
        .type = is_counter ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge,
        .metric = {}};
    for (const auto& [labels, value] : is_counter ? counters_[family.name] : latest) {
      prometheus::ClientMetric& metric = written.metric.emplace_back();
      (is_counter ? metric.counter.value : metric.gauge.value) = value;
      metric.label.push_back({"job_id", job_id_});
      for (std::size_t at = 0; at < labels.size(); ++at) {
        metric.label.push_back({std::string(family.labels.at(at)), labels[at]});
      }
    }
    if (!written.metric.empty()) {
      page.push_back(std::move(written));
    }
  }
  return page;
}

}  // namespace laggard
