#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <tuple>
#include <unordered_map>

#include "reducer/model/observation.hpp"
#include "reducer/model/profile.pb.h"

namespace laggard {

/// Works out where the OpenMP threads of a node's ranks lose time, and to which function.
class ThreadRecorder {
 public:
  void add(std::span<const Observation> observations, const Names& names);

  /// Adds cumulative `thread_times`. A row that was written once is written every time.
  void write_to(Profile& profile);

 private:
  struct Loss {
    ThreadTime::Kind kind;
    FunctionId function;
    bool operator<(const Loss& other) const {
      return std::tie(kind, function) < std::tie(other.kind, other.function);
    }
  };
  using Losses = std::map<Loss, double>;

  struct Member {
    Losses work;   ///< inside regions, by what it would be to those who wait for it
    Losses waits;  ///< at barriers, by the function that holds them
  };

  struct Team {
    ThreadObservation threads;
    std::map<std::uint32_t, Member> members;
    Losses serial;  ///< the main thread's time outside regions
    Losses locks;
    double elapsed_seconds = 0;
    double outside_mpi_seconds = 0;
    double sampled_seconds = 0;
    std::uint64_t samples = 0;
    bool main_thread_leads = false;
  };

  void add_sample(Team& team, const Sample& sample, const Names& names);
  bool is_in_region(PathId path, const Names& names);
  static Losses losses_of(const Team& team);

  std::map<RankId, Team> teams_;
  std::unordered_map<PathId, bool> is_in_region_;
  std::set<Loss> written_;
};

}  // namespace laggard
