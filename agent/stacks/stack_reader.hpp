#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <memory>

#include "reducer/model/observation.hpp"
#include "sampler/segment/clock.hpp"
#include "sampler/stacks/stack_area.hpp"

namespace laggard {

/// What the stack readers of one node share: symbols, known stacks, the budget for looks.
class NodeStacks {
 public:
  /// Never throws: a runtime table that cannot be read becomes a notice. Its path may be empty.
  NodeStacks(Names& names, const std::filesystem::path& runtime_table);
  ~NodeStacks();

  /// Stops growing for good: drops debug data, and folds the stacks that are new from now on.
  void shed_detail();

 private:
  friend class StackReader;
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

/// Explains the MPI wrappers' part of a rank's segment. Arguments come from the rank unchecked.
class RankPlaces {
 public:
  virtual ~RankPlaces() = default;
  /// 0 if unknown.
  virtual SiteId site_of(const stacks::ThreadPlace& place) = 0;
  virtual RegionId region_of(const stacks::ThreadPlace& place) = 0;
  /// Where the thread with this kernel id is now.
  virtual stacks::ThreadPlace current_place(pid_t tid) = 0;
};

struct Caller {
  FunctionId function = 0;  ///< 0 if the address is in no known module
  SourceLine source;
  bool is_mpi = false;  ///< in an MPI library or binding, so not the program's call site
};

/// Turns one rank's stack area into samples. It trusts nothing in the area.
class StackReader {
 public:
  /// The references must outlive the reader.
  StackReader(NodeStacks& node, stacks::StackArea& area, pid_t pid, RankPlaces& places);
  ~StackReader();

  /// Appends to `samples` and `notices`, and sets `preempted_seconds`, `counter_runs` and
  /// `threads`. It also works after the process has gone.
  void read(const ClockMap& clock, Observation& observation);

  /// Finds out where threads that are off the CPU are. Returns when it next wants to be called;
  /// all readers of a node choose from the same instants, and an early call costs nothing.
  Nanos look_at_blocked_threads(const ClockMap& clock);

  /// Names the program's function that a call returns to.
  Caller caller_at(std::uint64_t return_address);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace laggard
