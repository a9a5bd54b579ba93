#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reducer/findings/finding.hpp"
#include "reducer/model/ids.hpp"
#include "reducer/model/profile.pb.h"
#include "reducer/threads/thread_analysis.hpp"

// Every figure that a view shows is worked out here, once. Seconds are summed over ranks unless
// they are a Range or belong to one rank. What was not measured is an empty optional. Text is as
// the job had it, and may be any bytes. Errors are one standard error of sampling.
namespace laggard {

/// A quantity over ranks.
struct Range {
  double min = 0;
  double mean = 0;
  double max = 0;
  double deviation = 0;
  double sum = 0;
  RankId min_rank = kNoRank;  ///< none when the minimum is that of ranks with no share at all
  RankId max_rank = kNoRank;
};

struct WaitSeconds {
  std::array<double, WaitKind_ARRAYSIZE> by_kind{};
  double total = 0;
  double error = 0;
  double wrong_order = 0;   ///< a part of LATE_SENDER
  double unattributed = 0;  ///< in MPI, and neither known to be waiting nor known not to be
};

/// In the order of JobSummary::counters.
using CounterValues = std::vector<std::optional<double>>;

struct JobSummary {
  Job::State state = Job::RUNNING;
  std::string id;
  std::string name;
  std::vector<std::string> command;
  std::optional<int> exit_status;
  std::string ending;
  std::uint32_t ranks = 0;
  std::uint32_t ranks_reporting = 0;
  std::uint32_t nodes = 0;
  std::uint32_t nodes_reporting = 0;
  Nanos start_ns = 0;
  double elapsed_seconds = 0;
  double paused_seconds = 0;  ///< a part of that, as a mean over ranks; in no other figure
  std::string mpi_library;
  std::string laggard_version;
  std::vector<std::string> counters;
  double sample_rate_hz = 0;
  double ticks_per_second = 0;
  bool waits_measured = false;  ///< if not, every wait, cause and transfer time is unavailable
  double clock_error_seconds = 0;
};

/// The POP efficiencies, each from 0 to 1.
struct Efficiency {
  std::optional<double> parallel;
  std::optional<double> load_balance;
  std::optional<double> load_balance_between_nodes;
  std::optional<double> load_balance_within_nodes;
  std::optional<double> communication;
  std::optional<double> serialisation;
  std::optional<double> transfer;
  std::optional<double> hybrid_parallel;  ///< `parallel` times the OpenMP efficiency
};

/// Where the ranks' time went: core = useful + mpi + runtime, and
/// mpi = waits + unattributed + transfer.
struct TimeSplit {
  double core_seconds = 0;
  Range useful_seconds;
  double mpi_seconds = 0;
  WaitSeconds waits;
  double transfer_seconds = 0;
  double runtime_seconds = 0;  ///< synchronising or waiting in another runtime, such as UPC or CUDA
  double preempted_seconds = 0;
};

struct PartnerSummary {
  RankId rank = kNoRank;  ///< kNoRank for all the rest
  std::uint64_t count = 0;
  double bytes = 0;
};

struct RankSummary {
  RankId rank = 0;
  std::string host;
  Rank::State state = Rank::RUNNING;
  double useful_seconds = 0;
  double mpi_seconds = 0;  ///< with the wait at finalize
  double runtime_seconds = 0;
  WaitSeconds waits;
  double caused_wait_seconds = 0;
  double propagated_wait_seconds = 0;  ///< the part of that which reached others through a chain
  double preempted_seconds = 0;
  double blocked_seconds = 0;
  CounterValues counters;
  std::optional<double> ipc;
  std::vector<PartnerSummary> sent_to{};  ///< messages and puts
  std::vector<PartnerSummary> got_from{};
};

struct NodeSummary {
  std::string host;
  RankSet ranks;
  double mean_useful_seconds = 0;
  double useful_share = 0;
  double mean_preempted_seconds = 0;
  std::optional<double> ipc;
  double agent_cpu_seconds = 0;
  std::uint64_t agent_peak_bytes = 0;
};

/// One MPI call, over all its sites.
struct CallSummary {
  std::string call;
  std::uint64_t count = 0;
  double bytes = 0;
  double seconds = 0;
  double wait_seconds = 0;
  bool seconds_estimated = false;
};

struct SiteSummary {
  SiteId id = 0;
  std::string call;
  std::string function;  ///< the caller; empty if unknown
  std::string file;
  std::uint32_t line = 0;
  std::uint64_t count = 0;
  double bytes = 0;
  Range seconds;
  bool seconds_estimated = false;
  WaitSeconds waits;
};

struct HotLine {
  std::string file;
  std::uint32_t line = 0;
  double seconds = 0;
};

/// Sampled time outside MPI.
struct FunctionSummary {
  FunctionId id = 0;
  std::string name;
  std::string module;
  std::string file;
  Range self_seconds;
  double error_seconds = 0;  ///< of self_seconds.mean
  double blocked_seconds = 0;
  CounterValues counters;
  std::optional<double> ipc;
  std::optional<double> critical_seconds;            ///< on the critical path
  std::optional<double> critical_imbalance_seconds;  ///< that, less the mean over ranks
  std::vector<HotLine> lines;                        ///< hottest first, at most 10
};

/// Waiting that was traced to one function.
struct CauseSummary {
  FunctionId function_id = 0;
  std::string function;
  PathId path = 0;              ///< the dearest of the function's call paths
  RankSet ranks;                ///< those with a real part of it
  bool has_more_ranks = false;  ///< more ranks have a part than a profile keeps for a cause
  RankSet waiters;              ///< those that waited most
  double caused_wait_seconds = 0;
  double direct_seconds = 0;
  double propagated_seconds = 0;
  double error_seconds = 0;
  bool blocked = false;            ///< mostly off the CPU: sleeping, file I/O, a lock
  std::optional<double> slowdown;  ///< its time on the culprits over that on those who waited
  std::string wait_call;           ///< where most of the waiting was; empty if unknown
  std::string wait_caller;
  WaitKind wait_kind = LATE_SENDER;
  double balanced_elapsed_seconds = 0;  ///< the predicted run time without this cause
};

struct MinorCause {
  std::string function;
  double caused_wait_seconds = 0;
};

struct Blame {
  std::vector<CauseSummary> causes;  ///< beyond noise and a real share of the run; largest first
  double minor_seconds = 0;          ///< traced to functions that are not listed
  RankSet minor_ranks;               ///< those with a real part of that
  /// Those of them that are beyond noise and long in absolute terms, as a cause is that has just
  /// set in during a long run.
  std::vector<MinorCause> minor_causes;
  double unexplained_seconds = 0;  ///< traced to a rank, but to no function
};

struct RegionSummary {
  RegionId id = 0;
  std::string name;
  std::uint64_t visits = 0;
  Range elapsed_seconds;
  Efficiency efficiency;
  TimeSplit time;  ///< without transfer time
  Blame blame;
};

struct CriticalPath {
  double mpi_seconds = 0;  ///< of the run's elapsed time
  double ideal_network_elapsed_seconds = 0;
};

struct BusyPlace {
  RankId rank = 0;  ///< for a node, its lowest rank
  std::string host;
  double useful_share = 0;
  double preempted_share = 0;
};

struct Percentile {
  int percent = 0;
  double useful_share = 0;  ///< within 0.01
};

/// The last few intervals of a running job.
struct RecentSummary {
  double seconds = 0;
  Efficiency efficiency;
  std::vector<std::optional<double>> useful_share_strip;  ///< the ranks, in equal runs
  std::vector<Percentile> percentiles;                    ///< over ranks
  std::vector<BusyPlace> busiest_ranks;
  std::vector<BusyPlace> busiest_nodes;
};

struct StackSummary {
  RankSet ranks;
  std::vector<std::string> frames;  ///< innermost first
};

struct Verdict {
  std::string headline;
  std::vector<std::string> cause;  ///< the main cause, then sentences that go with it
  bool tells_first_finding = false;
  bool is_alarm =
      false;  ///< the headline is about an error or a stall, and `cause` is its evidence
  std::string prediction;  ///< may be empty
};

struct Analysis {
  JobSummary job;
  Verdict verdict;
  std::vector<Finding> findings;     ///< errors, then costs from the largest, then notes
  std::vector<std::string> notices;  ///< what is missing, unavailable or folded; show them all
  Efficiency efficiency;
  std::optional<ThreadEfficiency> threads;  ///< if any rank runs OpenMP threads
  RecentSummary recent;
  TimeSplit time;
  Blame blame;
  std::optional<CriticalPath> critical_path;
  std::vector<FunctionSummary> functions;  ///< largest mean first
  std::vector<CallSummary> calls;          ///< longest first
  std::vector<SiteSummary> sites;          ///< longest first
  std::vector<RegionSummary> regions;      ///< longest first
  std::vector<RankSummary> ranks;          ///< by rank; empty for a live profile
  std::vector<NodeSummary> nodes;          ///< by lowest rank; empty for a live profile
  std::vector<StackSummary> stacks;  ///< the ranks' latest, rarest first; empty once completed
  CounterValues counters;            ///< outside MPI
  std::optional<double> ipc;
};

/// Takes any profile, however incomplete or inconsistent.
Analysis analyse(const Profile& profile);

}  // namespace laggard
