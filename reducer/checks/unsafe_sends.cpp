#include "reducer/checks/unsafe_sends.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "reducer/checks/hang.hpp"

namespace laggard {
namespace {

using Step = OrderEvidence::Step;

constexpr std::size_t kMaxListedSteps = 8;

/// The posts that belong together: a send and its receive, or a collective's entries.
struct Meeting {
  int missing = 0;
  std::vector<std::size_t> waiters;
};

struct Replayer {
  const OrderEvidence* order = nullptr;
  std::vector<Meeting*> meetings;  ///< by step; for a wait, its post's
  int position = 0;
};

using Meetings = std::unordered_map<std::uint64_t, Meeting>;

Replayer prepare(const OrderEvidence& order, Meetings& meetings) {
  Replayer replayer{.order = &order, .meetings = {}};
  std::map<std::tuple<int, std::uint64_t>, std::uint64_t> numbers;
  for (const Step& step : order.steps()) {
    if (step.kind() == Step::WAIT) {
      const bool is_valid = step.partner() < replayer.meetings.size();
      replayer.meetings.push_back(is_valid ? replayer.meetings[step.partner()] : &meetings[0]);
      continue;
    }
    const std::uint64_t ends = step.kind() == Step::SEND ? combine_ids(order.rank(), step.partner())
                               : step.kind() == Step::RECEIVE
                                   ? combine_ids(step.partner(), order.rank())
                                   : 0;
    const std::uint64_t channel = combine_ids(combine_ids(step.communicator(), step.tag()), ends);
    Meeting& meeting = meetings[combine_ids(channel, ++numbers[{step.kind(), channel}])];
    ++meeting.missing;
    replayer.meetings.push_back(&meeting);
  }
  return replayer;
}

void replay_without_buffers(std::vector<Replayer>& replayers) {
  std::vector<std::size_t> runnable(replayers.size());
  std::ranges::generate(runnable, [next = std::size_t{0}]() mutable { return next++; });
  while (!runnable.empty()) {
    const std::size_t index = runnable.back();
    runnable.pop_back();
    for (Replayer& rank = replayers[index]; rank.position < rank.order->steps_size();
         ++rank.position) {
      Meeting& meeting = *rank.meetings[rank.position];
      if (rank.order->steps(rank.position).kind() != Step::WAIT) {
        if (--meeting.missing == 0) {
          runnable.insert(runnable.end(), meeting.waiters.begin(), meeting.waiters.end());
        }
      } else if (meeting.missing > 0) {
        meeting.waiters.push_back(index);
        break;
      }
    }
  }
}

std::string describe_step(const OrderEvidence& order, const Step& wait, const Step& post) {
  const bool has_place = wait.place() < static_cast<std::uint32_t>(order.places_size());
  return fmt::format("Rank {} would wait in {} for {}.", order.rank(),
                     has_place ? describe(order.places(static_cast<int>(wait.place()))) : "MPI",
                     post.kind() == Step::COLLECTIVE
                         ? "the other members"
                         : fmt::format("rank {} to {} (tag {})", post.partner(),
                                       post.kind() == Step::SEND ? "receive" : "send", post.tag()));
}

}  // namespace

std::optional<Finding> find_unsafe_sends(const Profile& profile) {
  Meetings meetings;
  std::vector<Replayer> replayers;
  for (const CheckEvidence& evidence : profile.check_evidence()) {
    if (evidence.has_order()) {
      replayers.push_back(prepare(evidence.order(), meetings));
    }
  }
  replay_without_buffers(replayers);

  Finding finding{.kind = "unsafe_send",
                  .severity = Severity::kError,
                  .advice =
                      "It will hang with larger messages or on another network. Post the "
                      "receive first, or use MPI_Sendrecv."};
  for (const auto& [order, unused, position] : replayers) {
    if (position == order->steps_size()) {
      continue;
    }
    const Step& wait = order->steps(position);
    const Step& post = order->steps(static_cast<int>(wait.partner()));
    if (post.kind() == Step::SEND) {
      finding.ranks.push_back(static_cast<RankId>(order->rank()));
    }
    if (finding.evidence.size() < kMaxListedSteps) {
      finding.evidence.push_back(describe_step(*order, wait, post));
    }
  }
  if (finding.ranks.empty()) {
    return std::nullopt;
  }
  finding.message =
      fmt::format("Sends of {} work only because MPI buffers them.", name_ranks(finding.ranks));
  return finding;
}

}  // namespace laggard
