#pragma once

#include <cstdint>

#include "reducer/model/ids.hpp"
#include "reducer/tree/messages.pb.h"

namespace laggard {

/// What is known of one post: a wire::PostAnswer that is cheap to make and to copy.
struct PostFacts {
  wire::PostAnswer::State state = wire::PostAnswer::UNKNOWN;
  Nanos time = 0;
  Tick next_tick = 0;
  std::uint64_t behind = 0;
  Nanos latest = 0;
  Nanos clock_error = 0;
};

inline PostFacts facts_of(const wire::PostAnswer& answer) {
  return {answer.state(),  answer.time(),   answer.next_tick(),
          answer.behind(), answer.latest(), answer.clock_error()};
}

inline wire::PostAnswer answer_of(const PostFacts& facts) {
  wire::PostAnswer answer;
  answer.set_state(facts.state);
  answer.set_time(facts.time);
  answer.set_next_tick(facts.next_tick);
  answer.set_behind(facts.behind);
  answer.set_latest(facts.latest);
  answer.set_clock_error(facts.clock_error);
  return answer;
}

}  // namespace laggard
