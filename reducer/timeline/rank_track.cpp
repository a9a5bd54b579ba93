#include "reducer/timeline/rank_track.hpp"

#include <algorithm>
#include <numeric>

namespace laggard {

Layer layer_of(Moment::State state) {
  switch (state) {
    case Moment::State::outside_mpi:
      return kComputingLayer;
    case Moment::State::transferring:
      return kTransferLayer;
    case Moment::State::waiting:
      return kWaitingLayer;
    default:
      return kUnsplitLayer;
  }
}

Layer layer_of(Activity activity) {
  switch (activity) {
    case COMPUTING:
    case BLOCKED:
      return kComputingLayer;
    case IN_MPI:
    case IN_MPI_IO:
      return kUnsplitLayer;
    default:
      return kRuntimeLayer;
  }
}

void RankTrack::Evidence::add(const Evidence& other) {
  for (std::size_t layer = 0; layer < kLayers; ++layer) {
    seconds[layer] += other.seconds[layer];
  }
  looks += other.looks;
}

float RankTrack::Evidence::total_seconds() const {
  return std::accumulate(seconds.begin(), seconds.end(), 0.0F);
}

void RankTrack::Cell::add(const Cell& other) {
  ticks.add(other.ticks);
  samples.add(other.samples);
  functions.add(other.functions.list());
  for (std::size_t counter = 0; counter < kMaxCounters; ++counter) {
    counters[counter] += other.counters[counter];
  }
}

float RankTrack::Cell::sampled_outside_mpi() const {
  return samples.seconds[kComputingLayer] + samples.seconds[kRuntimeLayer];
}

// Whichever of ticks and samples looked more often says how much of the time was in MPI. Only ticks
// can divide that part, and only samples the rest.
Bin RankTrack::Cell::estimate(float bin_seconds, const Cell& divider) const {
  Bin bin;
  bin.counters = counters;
  const float ticked = ticks.total_seconds();
  const float sampled = samples.total_seconds();
  const float covered = std::min(std::max(ticked, sampled), bin_seconds);
  if (covered <= 0) {
    return bin;
  }
  const float ticked_mpi =
      ticks.seconds[kTransferLayer] + ticks.seconds[kWaitingLayer] + ticks.seconds[kUnsplitLayer];
  const float mpi =
      covered * (ticks.looks >= samples.looks ? ticked_mpi / ticked
                                              : samples.seconds[kUnsplitLayer] / sampled);
  if (ticked_mpi > 0) {
    for (const Layer layer : {kTransferLayer, kWaitingLayer, kUnsplitLayer}) {
      bin.seconds[layer] = mpi * ticks.seconds[layer] / ticked_mpi;
    }
  } else {
    bin.seconds[kUnsplitLayer] = mpi;
  }

  const float outside = std::max(covered - mpi, 0.0F);
  const float sampled_outside = divider.sampled_outside_mpi();
  if (sampled_outside <= 0) {
    bin.seconds[kComputingLayer] = outside;
    return bin;
  }
  const float scale = outside / sampled_outside;
  bin.seconds[kComputingLayer] = scale * divider.samples.seconds[kComputingLayer];
  bin.seconds[kRuntimeLayer] = scale * divider.samples.seconds[kRuntimeLayer];
  bin.functions = divider.functions;
  bin.functions.scale(scale);
  return bin;
}

void RankTrack::set_lifetime(Nanos start, Nanos end) {
  start_ = std::clamp<Nanos>(start, 1, BinGrid::kLatest);
  end_ = std::clamp(end, start_, BinGrid::kLatest);
}

void RankTrack::cover(Nanos from, Nanos to) {
  if (from >= grid_.start() && to <= grid_.end()) {
    return;
  }
  const BinGrid wider = grid_.covering(from, to);
  if (wider.bits == grid_.bits && wider.first == grid_.first) {
    cells_.resize(wider.count);
  } else {
    std::vector<Cell> merged;
    merged.reserve(BinGrid::kMaxBins);
    merged.resize(wider.count);
    for (std::size_t bin = 0; bin < cells_.size(); ++bin) {
      merged[wider.bin_at(grid_.start_of(bin))].add(cells_[bin]);
    }
    cells_ = std::move(merged);
  }
  grid_ = wider;
}

/// Calls `visit(bin, seconds)` for each bin that [from, to) overlaps.
template <typename Visit>
void RankTrack::spread(Nanos from, Nanos to, Visit visit) {
  if (from >= to) {
    return;
  }
  cover(from, to);
  for (std::size_t bin = grid_.bin_at(from); from < to; ++bin) {
    const Nanos until = std::min(to, grid_.start_of(bin + 1));
    visit(bin, static_cast<float>(to_seconds(until - from)));
    from = until;
  }
}

void RankTrack::add_sample(const Sample& sample, FunctionId owner) {
  if (sample.time <= start_ || sample.duration <= 0) {
    return;
  }
  const Layer layer = layer_of(sample.activity);
  const auto per_second = static_cast<float>(1 / to_seconds(sample.duration));
  const Nanos from = std::max(sample.time - sample.duration, start_);
  spread(from, std::min(sample.time, end_), [&](std::size_t bin, float seconds) {
    Cell& cell = cells_[bin];
    const float part = seconds * per_second;
    if (layer == kComputingLayer) {
      for (std::size_t counter = 0; counter < kMaxCounters; ++counter) {
        cell.counters[counter] += part * sample.counters[counter];
      }
    }
    if (sample.thread != 0) {
      return;
    }
    cell.samples.seconds[layer] += seconds;
    cell.samples.looks += part;
    if (layer == kComputingLayer && owner != 0) {
      add_function(bin, owner, seconds);
    }
  });
}

void RankTrack::add_moments(const Window& window, std::span<const Moment> moments) {
  if (moments.empty() || window.start <= 0 || window.end <= window.start ||
      window.end > BinGrid::kLatest) {
    return;
  }
  // Ticks share the window equally, so that thinned ticks leave no bin empty.
  const double tick_ns = static_cast<double>(window.end - window.start) / moments.size();
  const auto looks_per_second = static_cast<float>(1e9 / tick_ns);
  const auto edge = [&](std::size_t tick) {
    return tick == moments.size() ? window.end : window.start + static_cast<Nanos>(tick * tick_ns);
  };
  for (std::size_t first = 0, end = 0; first < moments.size(); first = end) {
    while (end < moments.size() && moments[end].state == moments[first].state) {
      ++end;
    }
    const Layer layer = layer_of(moments[first].state);
    // A rank still waits in MPI_Finalize after its lifetime.
    const Nanos to = layer == kWaitingLayer ? edge(end) : std::min(edge(end), end_);
    spread(std::max(edge(first), start_), to, [&](std::size_t bin, float seconds) {
      cells_[bin].ticks.seconds[layer] += seconds;
      cells_[bin].ticks.looks += seconds * looks_per_second;
    });
  }
}

void RankTrack::add_function(std::size_t bin, FunctionId function, float seconds) {
  constexpr std::size_t kMaxOpenFunctions = 256;
  if (open_bin_start_ < grid_.start_of(bin) || open_bin_start_ >= grid_.start_of(bin + 1) ||
      open_functions_.size() == kMaxOpenFunctions) {
    close_open_bin();
    open_bin_start_ = grid_.start_of(bin);
  }
  const auto known = std::ranges::find(open_functions_, function, &FunctionSeconds::function);
  if (known == open_functions_.end()) {
    open_functions_.push_back({function, seconds});
  } else {
    known->seconds += seconds;
  }
}

void RankTrack::close_open_bin() {
  if (!open_functions_.empty()) {
    cells_[grid_.bin_at(open_bin_start_)].functions.add(open_functions_);
    open_functions_.clear();
  }
}

void RankTrack::store(TimelineRow& row) const {
  const auto bin_seconds = static_cast<float>(to_seconds(grid_.width()));
  const std::size_t open_bin =
      open_functions_.empty() ? cells_.size() : grid_.bin_at(open_bin_start_);
  Cell closed;
  if (open_bin < cells_.size()) {
    closed = cells_[open_bin];
    closed.functions.add(open_functions_);
  }
  // In a short run, many bins are too narrow to catch a sample. They take an earlier bin's.
  constexpr Nanos kSampleReach = 300'000'000;
  const auto reach = static_cast<std::size_t>(kSampleReach / grid_.width());
  std::vector<Bin> bins;
  bins.reserve(cells_.size());
  for (std::size_t bin = 0, divider = 0; bin < cells_.size(); ++bin) {
    if (cells_[bin].sampled_outside_mpi() > 0 || bin - divider > reach) {
      divider = bin;
    }
    bins.push_back(
        cells_[bin].estimate(bin_seconds, divider == open_bin ? closed : cells_[divider]));
  }
  store_bins(bins, grid_, row);
}

}  // namespace laggard
