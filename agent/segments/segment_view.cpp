#include "agent/segments/segment_view.hpp"

namespace laggard {

using segment::peek;
using segment::Phase;

ThreadView::ThreadView(const segment::ThreadSlot& thread)
    : phase(peek(thread.phase)),
      current(thread.current),
      calls(peek(thread.calls)),
      enter(peek(thread.enter)),
      polled_until(peek(thread.polled_until)) {
  if (current.site >= segment::kMaxSites) {
    current.site = segment::kUncountedSite;
  }
}

bool ThreadView::still_holds(const segment::ThreadSlot& thread) const {
  std::atomic_thread_fence(std::memory_order_acquire);
  const ThreadView now(thread);
  return now.calls == calls && now.enter == enter && now.current.site == current.site &&
         (now.phase == phase || (now.is_polling() && is_polling()));
}

Cycles ThreadView::uncharged_cycles(Cycles now) const {
  if (phase != Phase::in_call && phase != Phase::in_poll) {
    return 0;
  }
  const Cycles since = phase == Phase::in_call ? enter : polled_until;
  return now > since ? now - since : 0;
}

std::vector<AwaitedOperation> awaited_by(const segment::Segment& shared,
                                         const segment::ThreadSlot& thread,
                                         const ThreadView& view) {
  const segment::CurrentCall& call = view.current;
  if (call.operation_count > thread.operations.size() ||
      call.request_count > thread.request_handles.size()) {
    return {{segment::kUnknownOperation, call.site}};
  }
  std::vector<AwaitedOperation> awaited;
  for (const segment::Operation& operation :
       std::span(thread.operations.data(), call.operation_count)) {
    awaited.push_back({operation, call.site});
  }
  const segment::RequestTable& table = shared.requests;
  for (const std::uint64_t handle : std::span(thread.request_handles.data(), call.request_count)) {
    if (handle == 0) {
      continue;
    }
    const std::size_t place = table.find(handle);
    if (place == segment::RequestTable::kNowhere) {
      awaited.push_back({segment::kUnknownOperation, call.site, true});
    } else if (const segment::Request& request = table.requests[place]; request.is_active != 0) {
      awaited.push_back({request.operation, request.site, true});
    }
  }
  return awaited;
}

}  // namespace laggard
