#pragma once

#include <algorithm>
#include <map>
#include <random>
#include <vector>

#include "reducer/model/observation.hpp"

namespace laggard::test {

/// Runs random programs by MPI's rules of matching, to tell what they can really do.
class ToyMpi {
 public:
  ToyMpi(std::mt19937& random, SiteId site) : ranks_(2 + random() % 4), site_(site) {
    const auto any_rank = [&] { return static_cast<RankId>(random() % ranks_.size()); };
    for (int step = 0; step < 6; ++step) {
      const RankId sender = any_rank();
      const RankId receiver = any_rank();
      const auto tag = static_cast<int>(random() % 2);
      if (random() % 5 == 0) {
        for (Rank& rank : ranks_) {
          rank.program.push_back({Kind::collective});
        }
      } else if (sender != receiver) {
        ranks_[sender].program.push_back({Kind::send, receiver, tag, random() % 2 == 0});
        ranks_[receiver].program.push_back(
            {Kind::receive, random() % 4 == 0 ? kAnySource : sender, tag});
      }
    }
    if (auto& program = ranks_[any_rank()].program; random() % 4 != 0) {
      std::shuffle(program.begin(), program.end(), random);
    }
  }

  [[nodiscard]] RankId size() const { return static_cast<RankId>(ranks_.size()); }
  [[nodiscard]] std::size_t position_of(RankId rank) const { return ranks_[rank].position; }
  [[nodiscard]] bool has_finished(RankId rank) const {
    return position_of(rank) == ranks_[rank].program.size();
  }

  /// Enters or leaves one call, if the rank can.
  bool step(RankId self) {
    Rank& rank = ranks_[self];
    if (has_finished(self)) {
      return false;
    }
    const Step& call = rank.program[rank.position];
    if (!rank.is_in_call) {
      rank.collectives += call.kind == Kind::collective ? 1 : 0;
      if (call.kind == Kind::send) {
        ++rank.traffic[{call.partner, call.tag}].sent;
        ranks_[call.partner].inbox.push_back({self, call.tag, rank.position});
      }
      // A buffered send is over too soon to be seen.
      rank.is_in_call = !call.is_buffered;
    } else if (try_to_complete(self, call)) {
      rank.is_in_call = false;
    } else {
      return false;
    }
    rank.position += rank.is_in_call ? 0 : 1;
    return true;
  }

  [[nodiscard]] Observation observe(RankId self) const {
    const Rank& rank = ranks_[self];
    Observation seen;
    seen.rank = self;
    seen.world_size = size();
    seen.state = has_finished(self) ? RankState::finalized : RankState::running;
    seen.checks.has_thread_that_may_call = !rank.is_in_call && !has_finished(self);
    MessageState& state = seen.checks.messages;
    state.is_exact = true;
    state.lanes = 2;
    state.communicators = {{kWorld, seen.world_size, rank.collectives, true}};
    for (const auto& [key, counts] : rank.traffic) {
      state.traffic.push_back({kWorld, key.first, static_cast<std::uint32_t>(key.second),
                               counts.sent, counts.received});
    }
    if (rank.is_in_call) {
      const Step& call = rank.program[rank.position];
      state.calls.push_back(
          {site_,
           false,
           false,
           {{call.kind, kWorld, call.partner, call.tag, rank.collectives, site_}}});
    }
    return seen;
  }

 private:
  using Kind = OpenOperation::Kind;
  static constexpr std::uint64_t kWorld = 77;

  struct Step {
    Kind kind;
    RankId partner = kNoRank;
    int tag = kAnyTag;
    bool is_buffered = false;
  };
  struct Message {
    RankId sender;
    int tag;
    std::size_t position;
  };
  struct Rank {
    std::vector<Step> program;
    std::size_t position = 0;
    bool is_in_call = false;
    std::uint64_t collectives = 0;
    std::vector<Message> inbox;
    std::map<std::pair<RankId, int>, Traffic> traffic;
  };

  bool try_to_complete(RankId self, const Step& call) {
    Rank& rank = ranks_[self];
    if (call.kind == Kind::collective) {
      return std::ranges::all_of(
          ranks_, [&](const Rank& other) { return other.collectives >= rank.collectives; });
    }
    if (call.kind == Kind::send) {
      return std::ranges::none_of(ranks_[call.partner].inbox, [&](const Message& message) {
        return message.sender == self && message.position == rank.position;
      });
    }
    const auto match = std::ranges::find_if(rank.inbox, [&](const Message& message) {
      return message.tag == call.tag &&
             (call.partner == kAnySource || call.partner == message.sender);
    });
    if (match == rank.inbox.end()) {
      return false;
    }
    ++rank.traffic[{match->sender, match->tag}].received;
    rank.inbox.erase(match);
    return true;
  }

  std::vector<Rank> ranks_;
  SiteId site_;
};

}  // namespace laggard::test
