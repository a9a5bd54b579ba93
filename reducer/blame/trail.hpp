#pragma once

#include <span>
#include <vector>

#include "reducer/model/ids.hpp"
#include "reducer/tree/messages.pb.h"

namespace laggard {

/// One sample outside MPI, or, further back, all of one path within a stretch of time.
struct TrailSample {
  Nanos time = 0;
  PathId path = 0;
  FunctionId function = 0;
  float seconds = 0;
  float variance = 0;
  bool blocked = false;
};

/// The culprit of a span in which the rank was in MPI but not waiting.
inline constexpr RankId kTransfer = -2;

struct TrailSpan {
  Nanos first = 0;  ///< its first tick
  Nanos last = 0;   ///< its last tick
  Nanos exit = 0;   ///< of the call
  float seconds = 0;
  RankId culprit = kNoRank;
};

/// What one rank has been doing, in bounded memory: exact for the last seconds, coarser before.
/// A culprit's trail is all that another node needs to compare it with a rank that waited.
class Trail {
 public:
  void add(const TrailSample& sample);
  void add(const TrailSpan& span);

  // Both give what lies in (from, to]; spans by their last tick.
  [[nodiscard]] std::span<const TrailSample> samples(Nanos from, Nanos to) const;
  [[nodiscard]] std::span<const TrailSpan> spans(Nanos from, Nanos to) const;

  [[nodiscard]] wire::TrailAnswer encode(Nanos from, Nanos to) const;
  /// Continues this trail if the message starts where it ends, and replaces it otherwise.
  void take(const wire::TrailAnswer& message, Nanos to);

  Nanos known_from = 0;
  Nanos known_to = 0;
  RankId upstream = kNoRank;  ///< who is to blame for most of this rank's own waiting

 private:
  void coarsen();

  std::vector<TrailSample> samples_;
  std::vector<TrailSpan> spans_;
};

}  // namespace laggard
