#include "agent/segments/mark_reader.hpp"

#include <algorithm>
#include <vector>

#include "agent/segments/segment_view.hpp"

namespace laggard {

using segment::MarkRecord;

static_assert(static_cast<int>(MarkRecord::Kind::absence) == static_cast<int>(Mark::Kind::absence));

void MarkReader::read(const ClockMap& clock, Observation& into) {
  const auto add = [&](const MarkRecord& record, Nanos to) {
    if (record.kind <= MarkRecord::Kind::absence && to > 0 && record.target >= kNoRank &&
        record.target < static_cast<RankId>(into.world_size)) {
      const Nanos from = record.from == 0 ? to : clock.to_ns(record.from);
      into.marks.push_back(
          {static_cast<Mark::Kind>(record.kind), record.key, record.target, from, to});
    }
  };
  // A hold that ends between the look and the log is in both, and then the log wins.
  std::vector<MarkRecord> held;
  for (const MarkRecord& shared : used_part(shared_.holds, shared_.hold_count)) {
    const Cycles from = segment::peek(shared.from);
    const MarkRecord record = shared;
    std::atomic_thread_fence(std::memory_order_acquire);
    if (from != 0 && from == segment::peek(shared.from)) {
      held.push_back(record);
    }
  }
  shared_.log.drain(position_, [&](const MarkRecord& record) {
    if (record.from != 0) {
      std::erase_if(held, [&](const MarkRecord& open) { return open.from == record.from; });
    }
    add(record, std::min(record.to_ns, into.end + to_nanos(3600)));
  });
  for (const MarkRecord& record : held) {
    add(record, kNever);
  }
  if (const Cycles loss = shared_.log.take_loss(); loss != 0) {
    into.lost_since = std::min(into.lost_since, clock.to_ns(loss));
  }
}

}  // namespace laggard
