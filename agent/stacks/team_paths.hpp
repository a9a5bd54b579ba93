#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "agent/stacks/raw_sample.hpp"

namespace laggard {

/// Places a rank's OpenMP workers in its call tree, by what the main thread did at the time.
class TeamPaths {
 public:
  explicit TeamPaths(PathBuilder& paths) : paths_(paths) {}

  /// Forgets the main thread's samples, but for the last.
  void start_batch();

  /// For each sample of a thread that is no worker, the main thread's in order of time.
  void note_leader(const Sample& sample, const PartialPath& partial);

  /// The path of the region that a worker most likely ran `body` for at `time`; 0 if unknown.
  [[nodiscard]] PathId region_at(Nanos time, std::uint64_t body) const;

  /// A worker outside the program's code waits either for the others to finish a region or for the
  /// next to start, and its stack cannot tell which. It is idle for as long as the main thread is
  /// outside regions, and then takes that thread's path. `idle_due` carries over between batches.
  void label_waits(std::span<Sample* const> waits, Nanos& idle_due) const;

 private:
  struct Moment {
    Nanos time = 0;
    PathId path = 0;
  };
  static const Moment* nearest(const std::vector<Moment>& moments, Nanos time);

  PathBuilder& paths_;
  std::vector<Moment> serial_;
  std::vector<Moment> parallel_;
  std::unordered_map<std::uint64_t, std::vector<Moment>> parallel_by_body_;
  Nanos serial_time_ = 0;
};

}  // namespace laggard
