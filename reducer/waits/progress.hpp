#pragma once

#include <cstdint>
#include <vector>

#include "reducer/model/window.hpp"
#include "reducer/tree/messages.pb.h"
#include "reducer/waits/node_records.hpp"

namespace laggard {

struct Member {
  RankId rank = kNoRank;
  std::uint32_t position = 0;

  bool operator==(const Member&) const = default;
};

/// The fewest collectives that any member had entered, from one tick of the window on.
struct ProgressStep {
  std::uint32_t tick_index = 0;
  std::uint64_t count = 0;
  Member last;  ///< of those at `count`, the last to enter the next
  Nanos last_entry = kNever;
  Member lowest;  ///< of those at `count`, the first in the group

  bool operator==(const ProgressStep&) const = default;
};

/// How far the hindmost of some members of a group had come at each tick of a window.
struct Progress {
  std::uint32_t size = 0;
  std::uint32_t members = 0;
  bool doubtful = false;
  std::vector<ProgressStep> steps;

  [[nodiscard]] bool is_complete() const { return members >= size; }
  [[nodiscard]] const ProgressStep& at(std::uint32_t tick_index) const;

  bool operator==(const Progress&) const = default;
};

Progress progress_of(const LocalGroup& group, const Window& window);
void merge_progress(Progress& into, const Progress& from, std::uint64_t window);

wire::GroupProgress encode_progress(ChannelId channel, const Progress& progress);
Progress decode_progress(const wire::GroupProgress& message);

}  // namespace laggard
