#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "agent/node/node_agent.hpp"
#include "agent/node/node_clock.hpp"
#include "agent/segments/node_reader.hpp"
#include "reducer/node/host.hpp"
#include "reducer/tree/transport.hpp"

namespace laggard {

/// The launcher passes an agent's standard output on to the user.
void print_for_user(const std::string& lines);

/// Joins the reducer to a real node: its clock, its ranks' segments and the result folder.
class NodeHost final : public Host {
 public:
  NodeHost(const AgentOptions& options, const Transport& transport, NodeReader& reader);

  Nanos local_time() override { return clock_.now(); }
  void fill_ticks(Window& window, unsigned level) override;
  void instruct_ranks(const ClockFit& clock, unsigned level, Nanos from) override;
  std::span<const Observation> read_ranks(bool want_detail) override;
  bool has_live_ranks() override {
    return !reader_.observations().empty() && !reader_.all_ranks_gone();
  }
  void tell_load_balance(double ratio) override { reader_.publish_load_balance(ratio); }
  void kill_ranks() override { reader_.kill_ranks(); }
  void checkpoint(Profile& shard, bool is_last) override;
  bool review(const Profile& live) override;
  void conclude(const Profile& result) override;

  [[nodiscard]] const std::string& name() const { return name_; }
  /// False for the agents of a job whose tree could not be set up: each sees only its own node.
  [[nodiscard]] bool is_in_whole_tree() const { return is_in_whole_tree_; }

 private:
  /// A disk that is full or gone must not end the agent.
  void try_saving(const std::function<void()>& save);

  const AgentOptions& options_;
  NodeReader& reader_;
  NodeClock clock_;
  std::string name_;
  bool is_in_whole_tree_;
  bool is_only_agent_;
  std::uint32_t shard_id_;
  Nanos live_saved_at_ = 0;
  bool has_told_deadlock_ = false;
  bool has_told_stall_ = false;
  bool has_failed_to_save_ = false;
};

}  // namespace laggard
