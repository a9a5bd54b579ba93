#include "reducer/model/timeline_bins.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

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

/// To the nearest whole number; 0 for what is negative or NaN.
std::uint64_t rounded(double value) {
  constexpr double kLargest = 1e18;
  const double shifted = std::min(std::max(0.0, value), kLargest) + 0.5;
  return static_cast<std::int64_t>(shifted);
}

// Filled apart from the message, and without branches: this is most of a checkpoint's cost.
using Column = std::array<std::uint64_t, BinGrid::kMaxBins>;

void store_column(const Column& column, std::size_t bins, BinSeries& series) {
  const auto values = std::span(column).first(bins);
  if (std::ranges::any_of(values, [](std::uint64_t value) { return value != 0; })) {
    series.mutable_values()->Add(values.begin(), values.end());
  }
}

// Rounding the running sum, not each part, keeps the parts' total right.
class PartRounder {
 public:
  std::uint64_t next(double part) {
    sum_ += std::max(0.0, part);
    return rounded(sum_) - std::exchange(given_, rounded(sum_));
  }

 private:
  double sum_ = 0;
  std::uint64_t given_ = 0;
};

void store_layers(std::span<const Bin> bins, double per_unit, TimelineRow& row) {
  std::vector<PartRounder> rounders(bins.size());
  std::array<double, kLayers> totals{};
  Column column{};
  for (std::size_t layer = 0; layer < kLayers; ++layer) {
    for (std::size_t bin = 0; bin < bins.size(); ++bin) {
      column[bin] = rounders[bin].next(bins[bin].seconds[layer] * per_unit);
      totals[layer] += bins[bin].seconds[layer];
    }
    store_column(column, bins.size(), *row.add_layers());
  }
  const double total = std::accumulate(totals.begin(), totals.end(), 0.0);
  row.set_useful_share(total > 0 ? static_cast<float>(totals[kComputingLayer] / total) : 0);
}

/// Numbers a row's functions, up to a limit that bounds its size when the profile is flat.
class RowFunctions {
 public:
  explicit RowFunctions(TimelineRow& row) : row_(&row) {}

  std::optional<std::uint64_t> index_of(FunctionId function) {
    std::size_t slot = combine_ids(function, 0) % slots_.size();
    for (; slots_[slot] != 0; slot = (slot + 1) % slots_.size()) {
      if (row_->functions(slots_[slot] - 1) == function) {
        return slots_[slot] - 1;
      }
    }
    if (row_->functions_size() == kLimit) {
      return std::nullopt;
    }
    row_->add_functions(function);
    slots_[slot] = row_->functions_size();
    return slots_[slot] - 1;
  }

 private:
  static constexpr int kLimit = 256;
  TimelineRow* row_;
  std::array<std::uint16_t, 2 * kLimit> slots_{};
};

void store_functions(std::span<const Bin> bins, double per_unit, TimelineRow& row) {
  std::vector<PartRounder> rounders(bins.size());
  RowFunctions functions(row);
  Column indexes{};
  Column times{};
  // Each bin's largest come first, so that they are the last to miss the limit.
  for (std::size_t place = 0; place < kStoredFunctions; ++place) {
    for (std::size_t bin = 0; bin < bins.size(); ++bin) {
      const auto list = bins[bin].functions.list();
      const auto index =
          place < list.size() ? functions.index_of(list[place].function) : std::nullopt;
      indexes[bin] = index.value_or(0);
      times[bin] = index ? rounders[bin].next(list[place].seconds * per_unit) : 0;
    }
    FunctionSeries& series = *row.add_largest();
    store_column(indexes, bins.size(), *series.mutable_function());
    store_column(times, bins.size(), *series.mutable_time());
  }
}

void store_counters(std::span<const Bin> bins, TimelineRow& row) {
  std::array<float, kMaxCounters> largest{};
  for (const Bin& bin : bins) {
    for (std::size_t counter = 0; counter < kMaxCounters; ++counter) {
      largest[counter] = std::max(largest[counter], bin.counters[counter]);
    }
  }
  Column column{};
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
      column[bin] = rounded(bins[bin].counters[counter] * per_unit);
    }
    store_column(column, bins.size(), *series.mutable_events());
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
  store_layers(bins, 1 / time_unit_seconds(grid), row);
  store_functions(bins, 1 / time_unit_seconds(grid), row);
  store_counters(bins, row);
}

}  // namespace laggard
