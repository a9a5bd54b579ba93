#pragma once

// Whether one need held up its call at one tick.

#include <cstdint>

#include "reducer/model/observation.hpp"
#include "reducer/model/window.hpp"
#include "reducer/waits/post_facts.hpp"
#include "reducer/waits/progress.hpp"

namespace laggard {

struct Ruling {
  enum class Need : std::uint8_t { met, unknown, unmet };
  Need need = Need::met;
  RankId partner = kNoRank;
  Nanos until = 0;  ///< when the partner posted
};

struct CallContext {
  const TickedCall& call;
  const Window& window;
  Nanos clock_error = 0;  ///< of this node
};

Ruling rule_on_post(const Need& need, const PostFacts& post, const CallContext& context,
                    std::uint32_t tick_index);

/// `position` is the waiting rank's own in the group.
Ruling rule_on_group(const Need& need, const Progress& progress, std::uint32_t position,
                     std::uint32_t tick_index);

}  // namespace laggard
