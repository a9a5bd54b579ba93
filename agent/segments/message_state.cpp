#include "agent/segments/message_state.hpp"

#include <map>
#include <tuple>

#include "agent/segments/segment_view.hpp"

namespace laggard {
namespace {

using segment::Role;
using segment::Trouble;

static_assert(segment::kAnyone == kAnySource && segment::kNoTag == kAnyTag &&
              segment::kNobody == kNoRank);

class StateReader {
 public:
  StateReader(const segment::Segment& shared, Places& places) : shared_(shared), places_(places) {}

  MessageState read() {
    state_.lanes = segment::kTagLanes;
    state_.is_exact =
        std::ranges::none_of(std::array{Trouble::too_many_threads, Trouble::too_many_channels,
                                        Trouble::too_many_communicators, Trouble::too_many_requests,
                                        Trouble::unknown_communicators, Trouble::inexact_numbers},
                             [&](Trouble trouble) { return has_trouble(shared_.header, trouble); });
    const std::uint64_t progress = read_progress(shared_);
    read_threads();
    read_requests();
    read_channels();
    state_.is_exact = state_.is_exact && progress == read_progress(shared_);
    return std::move(state_);
  }

 private:
  [[nodiscard]] const segment::Communicator& team_of(const segment::Operation& operation) const {
    return shared_.communicators[operation.communicator % segment::kMaxCommunicators];
  }

  OpenOperation describe(const segment::Operation& operation, std::uint16_t site) {
    OpenOperation open{.communicator = team_of(operation).id,
                       .partner = operation.partner,
                       .tag = operation.tag,
                       .site = places_.site_at(site)};
    // Its communicator may have been freed, and the entry used again.
    const std::uint64_t present =
        operation.awaits == segment::Awaits::anyone
            ? open.communicator
            : shared_.channels[operation.channel % segment::kMaxChannels].latest.awaited_channel;
    if (open.communicator == 0 || present != operation.awaited_channel) {
      return open;
    }
    using Kind = OpenOperation::Kind;
    if (operation.role == Role::send && operation.awaits != segment::Awaits::nobody) {
      open.kind = Kind::send;
    } else if (operation.role == Role::receive || operation.role == Role::probe) {
      open.kind = operation.role == Role::receive ? Kind::receive : Kind::probe;
    } else if ((operation.role == Role::collective || operation.wait == segment::Wait::at_fence) &&
               operation.awaits != segment::Awaits::neighbours) {
      open.kind = Kind::collective;
      open.number = operation.number;
    }
    return open;
  }

  void note_pending(const segment::Operation& operation) {
    if (operation.role == Role::receive) {
      ++pending_receives_[operation.channel];
    }
  }

  void read_threads() {
    for (const auto& thread : used_part(shared_.threads, shared_.header.thread_count)) {
      const ThreadView view(thread);
      for (std::uint64_t age = std::min<std::uint64_t>(view.calls, segment::kRecentCalls); age > 0;
           --age) {
        const std::uint16_t site = thread.recent_sites[(view.calls - age) % segment::kRecentCalls];
        if (const SiteId id = places_.site_at(site); id != 0) {
          state_.last_calls.push_back(id);
        }
      }
      if (view.has_call()) {
        read_call(thread, view);
      }
    }
  }

  void read_call(const segment::ThreadSlot& thread, const ThreadView& view) {
    // The agent may have taken the core from the rank that it is looking at.
    constexpr std::int64_t kLongestPause = 1000 * segment::kPollPauseCycles;
    if (view.phase == segment::Phase::between_polls &&
        static_cast<std::int64_t>(read_cycles() - view.polled_until) > kLongestPause) {
      return;
    }
    OpenCall call{.site = places_.site_at(view.current.site),
                  .ends_with_any = view.current.ends_with_any != 0,
                  .is_polling = view.is_polling(),
                  .awaited = {}};
    for (const AwaitedOperation& awaited : awaited_by(shared_, thread, view)) {
      const segment::Operation& operation = awaited.operation;
      const bool goes_nowhere = !awaited.is_request && operation.role == Role::other &&
                                operation.awaits == segment::Awaits::nobody;
      if (!goes_nowhere) {
        call.awaited.push_back(describe(operation, awaited.site));
      }
      if (!awaited.is_request && !view.is_polling()) {
        note_pending(operation);
      }
    }
    if (call.awaited.empty()) {  // It ends by itself.
      call.awaited.push_back({.site = call.site});
    }
    state_.calls.push_back(std::move(call));
  }

  void read_requests() {
    const segment::RequestTable& table = shared_.requests;
    for (std::size_t place = 0; place < table.handles.size(); ++place) {
      if (table.handles[place] != 0 && table.requests[place].is_active != 0) {
        const segment::Request request = table.requests[place];
        state_.requests.push_back(describe(request.operation, request.site));
        note_pending(request.operation);
      }
    }
  }

  void read_channels() {
    std::map<std::tuple<std::uint64_t, RankId, std::uint32_t>, Traffic> traffic;
    const auto channels = used_part(shared_.channels, shared_.header.channel_count);
    for (std::size_t index = 1; index < channels.size(); ++index) {
      const segment::Operation latest = channels[index].latest;
      const segment::Communicator& team = team_of(latest);
      if (channels[index].handle == 0 || team.id == 0) {
        continue;
      }
      if (latest.role == Role::collective) {
        state_.communicators.push_back({team.id, team.members, latest.number, team.is_world != 0});
      } else if (latest.role == Role::send || latest.role == Role::receive) {
        const Traffic none{team.id, latest.partner, latest.lane, 0, 0};
        Traffic& entry =
            traffic.try_emplace({team.id, latest.partner, latest.lane}, none).first->second;
        const std::uint64_t pending = std::min(pending_receives_[index], latest.number);
        (latest.role == Role::send ? entry.sent : entry.received) = latest.number - pending;
      }
    }
    for (const auto& [key, entry] : traffic) {
      state_.traffic.push_back(entry);
    }
  }

  const segment::Segment& shared_;
  Places& places_;
  MessageState state_;
  std::map<std::size_t, std::uint64_t> pending_receives_;  ///< by channel
};

}  // namespace

std::uint64_t read_progress(const segment::Segment& shared) {
  std::uint64_t progress = 0;
  for (const auto& thread : used_part(shared.threads, shared.header.thread_count)) {
    const ThreadView view(thread);
    progress += 2 * view.calls + (view.has_call() ? 0 : 1);
  }
  return progress;
}

MessageState read_message_state(const segment::Segment& shared, Places& places) {
  return StateReader(shared, places).read();
}

}  // namespace laggard
