#pragma once

#include <cstdint>

#include "reducer/model/observation.hpp"
#include "sampler/segment/marks.hpp"

namespace laggard {

/// Reads the marks that a rank has logged, and the locks that it holds now.
class MarkReader {
 public:
  explicit MarkReader(segment::Marks& shared) : shared_(shared) {}

  void read(const ClockMap& clock, Observation& into);

 private:
  segment::Marks& shared_;
  std::uint64_t position_ = 0;
};

}  // namespace laggard
