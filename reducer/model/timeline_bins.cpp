#include "reducer/model/timeline_bins.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace laggard {
namespace {

// A rank's time in a bin then takes one byte, and its events two.
constexpr double kUnitsPerBin = 120;
constexpr double kCounterLevels = 16'000;

bool is_larger(const FunctionSeconds& left, const FunctionSeconds& right) {
  return left.seconds != right.seconds ? left.seconds > right.seconds
                                       : left.function < right.function;
}

double time_unit_seconds(const BinGrid& grid) {
  return to_seconds(grid.width()) / kUnitsPerBin;
}

std::uint64_t value_at(const BinSeries& series, std::size_t bin) {
  const auto index = static_cast<int>(bin);
  return index < series.values_size() ? series.values(index) : 0;
}

std::uint64_t rounded(double value) {
  constexpr double kLargest = 1e18;
  return value >= 0.5 ? static_cast<std::uint64_t>(std::floor(std::min(value, kLargest) + 0.5)) : 0;
}

void set_value(BinSeries& series, std::size_t bin, std::size_t bins, std::uint64_t value) {
  if (value == 0) {
    return;
  }
  if (series.values().empty()) {
    series.mutable_values()->Resize(static_cast<int>(bins), 0);
  }
  series.set_values(static_cast<int>(bin), value);
}

// Rounding the running sum, not each part, keeps the parts' total right.
class PartRounder {
 public:
  explicit PartRounder(double unit) : per_unit_(1 / unit) {}

  std::uint64_t next(double part) {
    if (!(part > 0)) {
      return 0;
    }
    sum_ += part * per_unit_;
    const std::uint64_t before = given_;
    given_ = rounded(sum_);
    return given_ - before;
  }

 private:
  double per_unit_;
  double sum_ = 0;
  std::uint64_t given_ = 0;
};

void store_layers(std::span<const Bin> bins, double unit, TimelineRow& row) {
  std::array<BinSeries*, kLayers> series{};
  std::ranges::generate(series, [&] { return row.add_layers(); });
  std::array<double, kLayers> totals{};
  for (std::size_t bin = 0; bin < bins.size(); ++bin) {
    PartRounder rounder(unit);
    for (std::size_t layer = 0; layer < kLayers; ++layer) {
      set_value(*series[layer], bin, bins.size(), rounder.next(bins[bin].seconds[layer]));
      totals[layer] += bins[bin].seconds[layer];
    }
  }
  const double total = std::accumulate(totals.begin(), totals.end(), 0.0);
  row.set_useful_share(total > 0 ? static_cast<float>(totals[kComputingLayer] / total) : 0);
}

void store_functions(std::span<const Bin> bins, double unit, TimelineRow& row) {
  // Bounds the row's size for programs with a flat profile; later functions count as "other".
  constexpr int kMaxRowFunctions = 256;
  std::array<FunctionSeries*, kStoredFunctions> series{};
  std::ranges::generate(series, [&] { return row.add_largest(); });
  // Each bin's largest come first, so that they are the last to miss the limit.
  std::vector<PartRounder> rounders(bins.size(), PartRounder(unit));
  for (std::size_t place = 0; place < kStoredFunctions; ++place) {
    for (std::size_t bin = 0; bin < bins.size(); ++bin) {
      const auto list = bins[bin].functions.list();
      const std::uint64_t time = place < list.size() ? rounders[bin].next(list[place].seconds) : 0;
      if (time == 0) {
        continue;
      }
      const auto index =
          std::ranges::find(row.functions(), list[place].function) - row.functions().begin();
      if (index == kMaxRowFunctions) {
        continue;
      }
      if (index == row.functions_size()) {
        row.add_functions(list[place].function);
      }
      set_value(*series[place]->mutable_function(), bin, bins.size(), index);
      set_value(*series[place]->mutable_time(), bin, bins.size(), time);
    }
  }
}

void store_counters(std::span<const Bin> bins, TimelineRow& row) {
  std::array<float, kMaxCounters> largest{};
  for (const Bin& bin : bins) {
    for (std::size_t counter = 0; counter < kMaxCounters; ++counter) {
      largest[counter] = std::max(largest[counter], bin.counters[counter]);
    }
  }
  for (std::size_t counter = 0; counter < kMaxCounters; ++counter) {
    if (largest[counter] <= 0 || !std::isfinite(largest[counter])) {
      continue;
    }
    while (row.counters_size() <= static_cast<int>(counter)) {
      row.add_counters();
    }
    CounterSeries& series = *row.mutable_counters(static_cast<int>(counter));
    series.set_unit(largest[counter] / (kCounterLevels * std::max(row.ranks(), 1U)));
    const double per_unit = 1 / series.unit();
    for (std::size_t bin = 0; bin < bins.size(); ++bin) {
      set_value(*series.mutable_events(), bin, bins.size(),
                rounded(bins[bin].counters[counter] * per_unit));
    }
  }
}

Bin bin_of(const TimelineRow& row, std::size_t index, double unit) {
  Bin bin;
  for (int layer = 0; layer < std::min<int>(row.layers_size(), kLayers); ++layer) {
    bin.seconds[layer] = static_cast<float>(value_at(row.layers(layer), index) * unit);
  }
  std::array<FunctionSeconds, kStoredFunctions> functions{};
  std::size_t found = 0;
  for (int place = 0; place < std::min<int>(row.largest_size(), kStoredFunctions); ++place) {
    const std::uint64_t time = value_at(row.largest(place).time(), index);
    const std::uint64_t function = value_at(row.largest(place).function(), index);
    if (time > 0 && function < static_cast<std::uint64_t>(row.functions_size())) {
      functions[found++] = {row.functions(static_cast<int>(function)),
                            static_cast<float>(time * unit)};
    }
  }
  bin.functions.add({functions.data(), found});
  for (int counter = 0; counter < std::min<int>(row.counters_size(), kMaxCounters); ++counter) {
    const CounterSeries& series = row.counters(counter);
    bin.counters[counter] = static_cast<float>(value_at(series.events(), index) * series.unit());
  }
  return bin;
}

}  // namespace

BinGrid BinGrid::covering(Nanos from, Nanos to) const {
  if (count > 0) {
    from = std::min(from, start());
    to = std::max(to, end());
  }
  for (unsigned wider = bits;; ++wider) {
    const std::int64_t lowest = from >> wider;
    const auto needed = static_cast<std::size_t>(((to - 1) >> wider) - lowest + 1);
    if (needed <= kMaxBins) {
      return {wider, lowest, needed};
    }
  }
}

BinGrid BinGrid::covering(const BinGrid& other) const {
  if (count == 0 || other.count == 0) {
    return count == 0 ? other : *this;
  }
  return bits >= other.bits ? covering(other.start(), other.end()) : other.covering(start(), end());
}

void LargestFunctions::add(std::span<const FunctionSeconds> more) {
  // Known functions grow first, so that a newcomer is weighed against their full time.
  const std::size_t known = size_;
  const std::array<FunctionSeconds, kCapacity> before = entries_;
  const auto place_of = [&](FunctionId function) {
    return static_cast<std::size_t>(std::ranges::find(before.begin(), before.begin() + known,
                                                      function, &FunctionSeconds::function) -
                                    before.begin());
  };
  const auto move_up = [&](std::size_t place) {
    for (; place > 0 && is_larger(entries_[place], entries_[place - 1]); --place) {
      std::swap(entries_[place], entries_[place - 1]);
    }
  };
  for (const FunctionSeconds& entry : more) {
    if (const std::size_t place = place_of(entry.function); place < known) {
      entries_[place].seconds += entry.seconds;
    }
  }
  for (std::size_t place = 1; place < known; ++place) {
    move_up(place);
  }
  for (const FunctionSeconds& entry : more) {
    if (place_of(entry.function) < known) {
      continue;
    }
    if (size_ < kCapacity) {
      ++size_;
    } else if (!is_larger(entry, entries_.back())) {
      continue;
    }
    entries_[size_ - 1] = entry;
    move_up(size_ - 1);
  }
}

void LargestFunctions::scale(float factor) {
  for (FunctionSeconds& entry : entries_) {
    entry.seconds *= factor;
  }
}

void Bin::add(const Bin& other) {
  for (std::size_t layer = 0; layer < kLayers; ++layer) {
    seconds[layer] += other.seconds[layer];
  }
  functions.add(other.functions.list());
  for (std::size_t counter = 0; counter < kMaxCounters; ++counter) {
    counters[counter] += other.counters[counter];
  }
}

BinGrid grid_of(const TimelineRow& row) {
  const bool is_sane = row.bin_bits() >= BinGrid::kMinBits && row.bin_bits() <= BinGrid::kMaxBits &&
                       row.bins() <= BinGrid::kMaxBins && row.first_bin() >= 0 &&
                       row.first_bin() <= (BinGrid::kLatest >> row.bin_bits()) - row.bins();
  return is_sane ? BinGrid{row.bin_bits(), row.first_bin(), row.bins()} : BinGrid{};
}

BinGrid grid_of(const Timeline& timeline) {
  BinGrid grid;
  for (const TimelineRow& row : timeline.rows()) {
    grid = grid.covering(grid_of(row));
  }
  return grid;
}

void add_row(const TimelineRow& row, const BinGrid& grid, std::span<Bin> bins) {
  const BinGrid own = grid_of(row);
  const double unit = time_unit_seconds(own);
  for (std::size_t index = 0; index < own.count; ++index) {
    bins[grid.bin_at(own.start_of(index))].add(bin_of(row, index, unit));
  }
}

void store_bins(std::span<const Bin> bins, const BinGrid& grid, TimelineRow& row) {
  row.set_bin_bits(grid.bits);
  row.set_first_bin(grid.first);
  row.set_bins(static_cast<std::uint32_t>(bins.size()));
  store_layers(bins, time_unit_seconds(grid), row);
  store_functions(bins, time_unit_seconds(grid), row);
  store_counters(bins, row);
}

}  // namespace laggard
