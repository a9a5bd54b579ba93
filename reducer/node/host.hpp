#pragma once

#include <span>

#include "reducer/model/observation.hpp"
#include "reducer/model/profile.pb.h"
#include "reducer/model/window.hpp"
#include "reducer/tree/clock_fit.hpp"

namespace laggard {

/// What the reducer needs from the machine it runs on. A simulation can stand in for it.
class Host {
 public:
  Host() = default;
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  virtual ~Host() = default;

  /// The node's own steady clock, roughly in nanoseconds since the Unix epoch.
  virtual Nanos local_time() = 0;

  /// Sets the window's ticks and their weight.
  virtual void fill_ticks(Window& window, unsigned level) = 0;
  /// Gives the ranks the job's clock, and the level of ticks to log from a time on.
  virtual void instruct_ranks(const ClockFit& clock, unsigned level, Nanos from) = 0;
  virtual std::span<const Observation> read_ranks(bool want_detail) = 0;
  /// False both before the first rank starts and after the last one ends.
  virtual bool has_live_ranks() = 0;
  virtual void tell_load_balance(double ratio) = 0;
  virtual void kill_ranks() = 0;

  /// `shard` is the node's own profile. Its row in `nodes` is the host's to add.
  virtual void checkpoint(Profile& shard, bool is_last) = 0;

  // Only the root gets these. `review` returns whether the job must be ended.
  virtual bool review(const Profile& live) = 0;
  virtual void conclude(const Profile& result) = 0;
};

}  // namespace laggard
