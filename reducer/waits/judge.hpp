#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <unordered_map>
#include <utility>
#include <vector>

#include "reducer/model/window.hpp"
#include "reducer/waits/collectives.hpp"
#include "reducer/waits/desk.hpp"
#include "reducer/waits/node_records.hpp"
#include "reducer/waits/one_sided.hpp"
#include "reducer/waits/rules.hpp"
#include "reducer/waits/standing.hpp"

namespace laggard {

/// Decides, for one window, which local thread waited for whom at each tick, and follows each
/// wait to the rank that was not waiting. It asks other agents, and answers them.
class Judge {
 public:
  Judge(const Network& network, NodeRecords& records, Standings standings, Window window,
        std::set<AgentId> awaited_children, Nanos clock_error);

  void receive(AgentId from, const wire::Exchange& exchange);
  /// Does what the answers so far allow. `elapsed` is the share of its time that has gone.
  void advance(double elapsed);

  /// From then on the result is fixed, and what was not resolved is unattributed.
  [[nodiscard]] bool is_done() const { return is_done_; }
  [[nodiscard]] const JudgedWindow& result() const { return judged_; }
  [[nodiscard]] JudgedWindow& result() { return judged_; }
  /// Of the local ranks, and of every culprit that was named.
  [[nodiscard]] const Standings& standings() const { return standings_; }

  /// The agent that first named this culprit, and so knows the way to it; or kNoAgent.
  [[nodiscard]] AgentId informant_of(RankId culprit) const;
  [[nodiscard]] std::size_t traffic() const;

 private:
  enum class Stage : std::uint8_t { settled, call_open, chain_open, chain_open_via_tree };

  struct OpenCall {
    const RankRecords* records = nullptr;
    const TickedCall* call = nullptr;
    std::uint32_t row = 0;
    std::uint32_t first = 0;
    std::uint32_t end = 0;
    bool asks_receivers = false;
  };

  struct Cell {
    std::uint32_t row = 0;
    std::uint32_t tick_index = 0;
  };

  struct ChainEnd {
    RankId partner = kNoRank;
    std::optional<RankId> culprit;
  };

  struct OrderCheck {
    OpenCall at;
    Nanos awaited_post = 0;
  };

  struct Evidence {
    const Need* need = nullptr;
    const Progress* progress = nullptr;
    std::uint32_t position = 0;
    std::vector<Ruling> one_sided;       ///< for each of the call's ticks
    const RankRecords* local = nullptr;  ///< the partner, if it is on this node
    PostFacts post;
  };

  void add_rank(RankRecords& records);
  std::uint32_t add_row(const RankRecords& records, std::uint32_t thread);
  void add_call(RankRecords& records, const TickedCall& call, std::uint32_t row);
  void mark_gap(const RankRecords& records, std::uint32_t row);

  bool gather_evidence(const OpenCall& at);
  bool try_call(OpenCall& at);
  [[nodiscard]] std::pair<Ruling, const Need*> worst_ruling(const OpenCall& at,
                                                            std::uint32_t tick_index) const;
  Nanos rule_on_tick(const OpenCall& at, std::uint32_t tick_index);
  bool try_order(const OrderCheck& check);
  bool try_chain(const Cell& cell, ChainEnd& latest);
  void give_up();

  std::optional<PostFacts> post_of(const wire::PostQuestion& question, bool via_tree);
  std::optional<RankId> culprit_behind(RankId rank, std::uint32_t tick_index, bool via_tree);
  [[nodiscard]] AgentId next_hop(RankId rank, bool via_tree) const;
  Stage& stage_of(std::uint32_t row, std::uint32_t tick_index);

  const Network& network_;
  NodeRecords& records_;
  Standings standings_;
  Nanos clock_error_;
  JudgedWindow judged_;
  Collectives collectives_;
  OneSided one_sided_;
  Desk<wire::PostQuestion, wire::PostAnswer> posts_;
  Desk<wire::ChainQuestion, wire::ChainAnswer> chains_;
  std::unordered_map<RankId, std::uint32_t> first_row_;
  std::unordered_map<RankId, AgentId> informants_;
  std::vector<Stage> stages_;
  std::vector<OpenCall> open_calls_;
  std::vector<Cell> open_chains_;
  std::vector<OrderCheck> open_orders_;
  std::vector<Evidence> evidence_;
  std::size_t waits_found_ = 0;
  std::optional<double> nearly_done_at_;
  bool is_done_ = false;
};

}  // namespace laggard
