#include "exporters/cube/cube.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "exporters/archive/archive.hpp"
#include "exporters/cube/anchor.hpp"

namespace laggard {
namespace {

// Cube stores a value for every location on each call path. Past this many, ranks are grouped.
constexpr std::size_t kMaxCubeValues = 4'000'000;

/// For each location, on each node that has any.
using MetricValues = std::map<std::uint32_t, std::vector<double>>;

template <typename Value>
void append_bytes(std::string& bytes, const Value* values, std::size_t count = 1) {
  bytes.append(reinterpret_cast<const char*>(values), count * sizeof(Value));
}

std::string index_file(const MetricValues& values) {
  constexpr std::uint32_t kByteOrderMark = 1;
  constexpr std::uint16_t kVersion = 0;
  constexpr std::uint8_t kSparse = 1;
  const auto nodes = static_cast<std::uint32_t>(values.size());
  std::string bytes = "CUBEX.INDEX";
  append_bytes(bytes, &kByteOrderMark);
  append_bytes(bytes, &kVersion);
  append_bytes(bytes, &kSparse);
  append_bytes(bytes, &nodes);
  for (const auto& [node, row] : values) {
    append_bytes(bytes, &node);
  }
  return bytes;
}

std::string data_file(const MetricValues& values) {
  std::string bytes = "CUBEX.DATA";
  for (const auto& [node, row] : values) {
    append_bytes(bytes, row.data(), row.size());
  }
  return bytes;
}

template <typename Visit>
void for_metric_and_parents(const cube::Severities& severities, std::size_t first, Visit visit) {
  for (std::optional metric = first; metric; metric = severities.metrics[*metric].parent) {
    visit(*metric);
  }
}

}  // namespace

std::string to_cube(const Profile& profile, const Analysis& analysis) {
  const ProfileIndex index(profile);
  const cube::Severities severities = cube::severities_of(index, analysis);

  std::vector<bool> used(severities.metrics.size());
  used.front() = true;  // a cube needs a metric
  std::set<std::uint64_t> rows;
  for (const cube::Amount& amount : severities.amounts) {
    for_metric_and_parents(severities, amount.metric, [&](std::size_t metric) {
      used[metric] = true;
      rows.insert(amount.node * used.size() + metric);
    });
  }
  cube::Locations locations(profile, analysis, 1 + kMaxCubeValues / (1 + rows.size()));
  cube::Anchor anchor = cube::anchor_of(index, severities, used, locations.list());

  std::map<std::uint32_t, MetricValues> metrics;
  for (const cube::Amount& amount : severities.amounts) {
    const std::vector<double> shares = locations.shares_of(amount.split);
    for_metric_and_parents(severities, amount.metric, [&](std::size_t metric) {
      std::vector<double>& row = metrics[anchor.metric_ids[metric]][anchor.node_ids[amount.node]];
      row.resize(shares.size());
      std::ranges::transform(row, shares, row.begin(),
                             [&](double sum, double share) { return sum + share * amount.value; });
    });
  }

  std::vector<ArchivedFile> files;
  files.push_back({"anchor.xml", std::move(anchor.xml)});
  for (const auto& [id, values] : metrics) {
    files.push_back({fmt::format("{}.index", id), index_file(values)});
    files.push_back({fmt::format("{}.data", id), data_file(values)});
  }
  return tar_of(files);
}

}  // namespace laggard
