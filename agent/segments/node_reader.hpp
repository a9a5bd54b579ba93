#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "reducer/model/observation.hpp"
#include "sampler/segment/clock.hpp"

namespace laggard {

/// Finds the segments of one run on this node and turns them into observations.
class NodeReader {
 public:
  NodeReader(const std::string& run_id, Names& names, const std::filesystem::path& runtime_table);
  /// Removes the segments.
  ~NodeReader();
  NodeReader(const NodeReader&) = delete;
  NodeReader& operator=(const NodeReader&) = delete;

  /// Readable when a segment appears or a rank ends, until the next `discover`.
  [[nodiscard]] int wake_descriptor() const;
  void discover();

  /// The previous level holds before `from_tick`, which should lie at least 100 ms ahead. Ranks
  /// that are found later are told too. Nothing can be read before the first call.
  void publish(const ClockMap& clock, unsigned tick_level, Tick from_tick);
  void publish_load_balance(double ratio);

  /// Clears each observation's news, then brings it up to date.
  void read(bool want_detail);
  /// The ranks that are past MPI_Init. New ones are added at the end.
  [[nodiscard]] std::span<const Observation> observations() const;

  /// Returns how long until it wants to be called again.
  Nanos look_at_blocked_threads();

  /// At least one rank was found, and the processes of all that were found have ended.
  [[nodiscard]] bool all_ranks_gone() const;
  void kill_ranks();

  /// For when the agent is short of memory.
  void shed_detail();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace laggard
