#pragma once

#include <functional>
#include <string>
#include <vector>

#include "reducer/model/ids.hpp"
#include "reducer/model/profile.pb.h"

// Profiles of made-up jobs whose answers are known. In each, `main` calls the functions and then
// `exchange`, where all ranks wait in MPI_Allreduce for the slowest. Hosts are n0, n1 and so on.
namespace laggard::test {

struct SyntheticFunction {
  std::string name;
  std::function<double(RankId)> seconds;
  bool blocked = false;
};

struct SyntheticJob {
  std::string name = "solver";
  int ranks = 2;
  int ranks_per_node = 128;
  std::vector<SyntheticFunction> functions{};
  double transfer_seconds = 0;  ///< on each rank
  int filler_paths = 0;         ///< further functions, with a microsecond on each rank
  Job::State state = Job::COMPLETED;
  Nanos start_ns = 1'700'000'000'000'000'000;
};

/// The same time on every rank.
std::function<double(RankId)> evenly(double seconds);

/// `slow_seconds` on one rank, and `seconds` on the rest.
std::function<double(RankId)> slow_on(RankId rank, double slow_seconds, double seconds);

/// Rank 0 takes 6 s for md::Pair::compute(int, int) and the others 2 s; all take 3 s for
/// `integrate` and 0.2 s for transfer. So the run takes 9.2 s.
SyntheticJob imbalanced_job(int ranks = 2);

/// Names that must stay text in every format.
std::vector<std::string> hostile_names();

/// A job named with all of them, with a function for each, all slow on rank 0.
SyntheticJob hostile_job();

Profile synthetic_profile(const SyntheticJob& job);
Profile synthetic_shard(const SyntheticJob& job, int node);

/// What the root holds while the job runs.
Profile without_detail(Profile profile);

/// The ids of a function, and of its path under `main`.
FunctionId synthetic_function_id(const std::string& name);
PathId synthetic_path_id(const std::string& name);

}  // namespace laggard::test
