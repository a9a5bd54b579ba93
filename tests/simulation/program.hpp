#pragma once

// A made-up MPI program, and its exact course in time.

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "reducer/model/common.pb.h"
#include "reducer/model/ids.hpp"

namespace laggard::simulation {

using Partners = std::function<std::vector<RankId>(RankId)>;

struct GroupPlace {
  std::uint32_t group = 0;
  std::uint32_t position = 0;
  std::uint32_t size = 0;
};

/// One statement of the program's loop.
struct Phase {
  enum class Type : std::uint8_t { work, exchange, collective };
  Type type = Type::work;
  std::string name{};
  std::function<double(RankId, std::uint64_t step)> seconds{};  ///< of work
  Partners sources{};
  Partners targets{};
  bool is_synchronous = false;  ///< sends wait for their receives
  std::function<GroupPlace(RankId)> place{};
  WaitKind kind = WAIT_AT_NXN;  ///< rooted collectives start from or end at position 0
  double transfer_seconds = 2e-6;
};

Phase work(std::string function, std::function<double(RankId, std::uint64_t)> seconds);
Phase work(std::string function, double seconds);
Phase work_on(RankId rank, std::string function, double seconds);
Phase message(RankId from, RankId to, bool is_synchronous = false);
Phase halo(Partners neighbours);
Phase collective(std::uint32_t ranks, WaitKind kind = WAIT_AT_NXN);

struct Program {
  std::uint32_t ranks = 0;
  std::vector<Phase> phases;
  double jitter = 0.02;        ///< of each piece of work, as a share of it
  std::uint32_t variants = 1;  ///< call paths over which each function's samples spread
};

struct Event {
  Nanos begin = 0;
  Nanos ready = 0;  ///< when its waiting ends
  Nanos end = 0;
  std::uint32_t step = 0;
  std::uint16_t phase = 0;
  std::uint8_t kind = 0;
};

/// Plays a program, as far ahead as anyone has asked.
class Course {
 public:
  Course(Program program, Nanos start);

  [[nodiscard]] const Program& program() const { return program_; }
  [[nodiscard]] Nanos start() const { return start_; }

  /// Saves the memory for the events of all other ranks.
  void keep_only(RankId first, std::uint32_t count);

  /// The rank's events that have not been taken off, up to `time` at least.
  std::deque<Event>& events(RankId rank, Nanos time);

 private:
  void play(std::uint16_t index);
  void play_exchange(const Phase& phase, std::vector<Event>& events) const;
  void play_collective(const Phase& phase, std::vector<Event>& events) const;

  Program program_;
  Nanos start_;
  std::uint32_t step_ = 0;
  RankId first_kept_ = 0;
  std::vector<Nanos> times_;
  std::vector<std::deque<Event>> events_;
};

}  // namespace laggard::simulation
