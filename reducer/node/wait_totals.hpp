#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "reducer/blame/spans.hpp"
#include "reducer/model/observation.hpp"
#include "reducer/model/profile.pb.h"
#include "reducer/node/changing_rows.hpp"

namespace laggard {

/// A node's waits, summed by rank, by call path and by region.
class WaitTotals {
 public:
  void observe(const Observation& observation);
  /// Gives each span the stack of its call, and counts it.
  void add(std::span<Span> spans, const Window& window);

  /// Scaled down if need be, so that the estimates never exceed the measured time in MPI.
  [[nodiscard]] Waits of_rank(const Observation& observation) const;
  /// Of all ranks, before any scaling.
  [[nodiscard]] double unscaled_seconds() const;
  [[nodiscard]] Waits of_region(RegionId region) const;
  /// Books the time in MPI of windows that the agent slept through.
  void add_unjudged(double seconds);
  void write_to(Profile& profile, Extent extent);

 private:
  struct CallSample {
    Nanos time = 0;
    SiteId site = 0;
    PathId path = 0;
  };

  struct RankWaits {
    Waits waits;
    std::vector<CallSample> samples;
    double mpi_seconds = 0;
    Nanos end = 0;
    double mpi_share = 0;  ///< since the previous observation
  };

  [[nodiscard]] PathId path_of(const Span& span, const RankWaits& rank) const;

  std::unordered_map<RankId, RankWaits> ranks_;
  std::unordered_map<SiteId, PathId> latest_paths_;
  std::unordered_map<RegionId, Waits> regions_;
  ChangingRows<WaitSite> sites_;
};

}  // namespace laggard
