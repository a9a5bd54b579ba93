#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "reducer/model/timeline_bins.hpp"
#include "reducer/model/window.hpp"

namespace laggard {

Layer layer_of(Moment::State state);
Layer layer_of(Activity activity);

/// One rank's ticks and samples, summed in bins that widen as the run grows.
class RankTrack {
 public:
  /// Only waiting counts outside of [start, end).
  void set_lifetime(Nanos start, Nanos end);
  [[nodiscard]] bool is_alive_at(Nanos time) const { return time >= start_ && time < end_; }

  void add_sample(const Sample& sample, FunctionId owner);
  void add_moments(const Window& window, std::span<const Moment> moments);

  [[nodiscard]] bool empty() const { return cells_.empty(); }
  void store(TimelineRow& row) const;

 private:
  /// What one way of looking at the rank found in a bin.
  struct Evidence {
    std::array<float, kLayers> seconds{};
    float looks = 0;

    void add(const Evidence& other);
    [[nodiscard]] float total_seconds() const;
  };

  struct Cell {
    Evidence ticks;
    Evidence samples;
    LargestFunctions functions;
    std::array<float, kMaxCounters> counters{};

    void add(const Cell& other);
    [[nodiscard]] float sampled_outside_mpi() const;
    /// The samples of `divider` divide the time outside MPI.
    [[nodiscard]] Bin estimate(float bin_seconds, const Cell& divider) const;
  };

  void cover(Nanos from, Nanos to);
  template <typename Visit>
  void spread(Nanos from, Nanos to, Visit visit);
  void add_function(std::size_t bin, FunctionId function, float seconds);
  void close_open_bin();

  Nanos start_ = 1;
  Nanos end_ = BinGrid::kLatest;
  BinGrid grid_;
  std::vector<Cell> cells_;
  // The latest bin counts all functions, so that one that starts late can still come out on top.
  Nanos open_bin_start_ = 0;
  std::vector<FunctionSeconds> open_functions_;
};

}  // namespace laggard
