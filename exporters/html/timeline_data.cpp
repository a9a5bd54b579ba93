#include <algorithm>
#include <cmath>

#include "exporters/common/escape.hpp"
#include "exporters/html/page_data.hpp"
#include "reducer/model/timeline_rows.hpp"
#include "reducer/model/timeline_spans.hpp"

namespace laggard::page {
namespace {

constexpr double kWholeShare = 1000;
constexpr double kCounterSteps = 9999;

/// Small whole numbers, which keep the page short; an empty list if all are 0.
template <typename Value>
Json series_of(const std::vector<Bin>& bins, Value value) {
  std::vector<long> series(bins.size());
  std::ranges::transform(bins, series.begin(),
                         [&](const Bin& bin) { return std::lround(value(bin)); });
  if (std::ranges::all_of(series, [](long number) { return number == 0; })) {
    series.clear();
  }
  return series;
}

FunctionSeconds function_at(const Bin& bin, std::size_t place) {
  const auto list = bin.functions.list();
  return place < list.size() ? list[place] : FunctionSeconds{};
}

Json row_data(const TimelineRow& row, const BinGrid& grid, int counters, FunctionNumbers& numbers) {
  std::vector<Bin> bins(grid.count);
  add_row(row, grid, bins);
  const double rank_seconds = std::max(row.ranks(), 1U) * to_seconds(grid.width());
  const double to_share = kWholeShare / rank_seconds;

  Json data{{"first", row.first_rank()},
            {"last", row.last_rank()},
            {"ranks", row.ranks()},
            {"counters", Json::array()}};
  for (std::size_t layer = 0; layer < kLayers; ++layer) {
    data["layers"].push_back(
        series_of(bins, [&](const Bin& bin) { return bin.seconds[layer] * to_share; }));
  }
  for (std::size_t place = 0; place < kStoredFunctions; ++place) {
    data["functions"].push_back(series_of(bins, [&](const Bin& bin) {
      return std::max(numbers.number_of(function_at(bin, place).function), 0);
    }));
    data["functionShares"].push_back(series_of(
        bins, [&](const Bin& bin) { return function_at(bin, place).seconds * to_share; }));
  }
  for (int counter = 0; counter < std::min<int>(counters, kMaxCounters); ++counter) {
    float largest = 0;
    for (const Bin& bin : bins) {
      largest = std::max(largest, bin.counters[counter]);
    }
    const double unit = largest > 0 ? largest / kCounterSteps : 1;
    Json& series = data["counters"].emplace_back();
    series["unit"] = unit / rank_seconds;
    series["rates"] = series_of(bins, [&](const Bin& bin) { return bin.counters[counter] / unit; });
  }
  return data;
}

class CallNumbers {
 public:
  explicit CallNumbers(const ProfileIndex& index) : index_(&index) {}

  std::size_t number_of(SiteId site) {
    const auto [entry, is_new] = numbers_.try_emplace(site, names_.size());
    if (is_new) {
      names_.push_back(printable(index_->site(site).call()));
    }
    return entry->second;
  }

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

 private:
  const ProfileIndex* index_;
  std::unordered_map<SiteId, std::size_t> numbers_;
  std::vector<std::string> names_;
};

Json episode_data(const Episode& episode, Nanos origin, FunctionNumbers& numbers,
                  CallNumbers& calls) {
  Json data{{"typical", episode.slot() == kTypicalEpisodeSlot},
            {"start", to_seconds(episode.start_ns() - origin)},
            {"step", to_seconds(episode.end_ns() - episode.start_ns()) / episode.ticks()},
            {"columns", episode.ticks()},
            {"ranks", episode.ranks()},
            {"rows", Json::array()}};
  for (const EpisodeRow& row : episode.rows()) {
    std::vector<long> packed;
    for (const auto& [first_tick, end_tick, doing] : spans_of(episode, row)) {
      packed.insert(packed.end(), {end_tick - first_tick, doing.layer,
                                   doing.layer == kComputingLayer
                                       ? numbers.number_of(doing.function)
                                       : static_cast<long>(calls.number_of(doing.site))});
      if (doing.layer == kWaitingLayer) {
        packed.insert(packed.end(), {doing.kind, doing.partner, doing.culprit});
      }
    }
    Json& added = data["rows"].emplace_back();
    added["rank"] = row.rank();
    added["spans"] = packed;
  }
  return data;
}

}  // namespace

Json timeline_data(const ProfileIndex& index, FunctionNumbers& numbers) {
  const Profile& profile = index.profile();
  const BinGrid grid = grid_of(profile.timeline());
  const Nanos origin = std::clamp(profile.totals().start_ns(), grid.start(), grid.end());
  Json data{{"start", to_seconds(grid.start() - origin)},
            {"step", to_seconds(grid.width())},
            {"columns", grid.count},
            {"rows", Json::array()},
            {"episodes", Json::array()}};
  for (const TimelineRow& row : profile.timeline().rows()) {
    data["rows"].push_back(row_data(row, grid, profile.job().counters_size(), numbers));
  }
  CallNumbers calls(index);
  for (const Episode& episode : profile.timeline().episodes()) {
    if (is_sound(episode)) {
      data["episodes"].push_back(episode_data(episode, origin, numbers, calls));
    }
  }
  data["calls"] = calls.names();
  return data;
}

}  // namespace laggard::page
