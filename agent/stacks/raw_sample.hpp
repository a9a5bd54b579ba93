#pragma once

#include <array>
#include <optional>

#include "agent/stacks/path_builder.hpp"
#include "reducer/model/observation.hpp"
#include "sampler/stacks/stack_area.hpp"

namespace laggard {

/// A sample whose stack is not yet a call path.
struct RawSample {
  Nanos time = 0;
  Nanos duration = 0;
  stacks::ThreadPlace place;
  const Callers* callers = nullptr;
  std::optional<CodeAddress> leaf;  ///< none if the stack could not be read
  std::array<float, kMaxCounters> counters{};
  int crash_signal = 0;
  bool is_blocked = false;
  bool is_paused = false;
};

}  // namespace laggard
