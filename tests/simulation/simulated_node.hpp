#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "reducer/node/host.hpp"
#include "tests/simulation/program.hpp"

namespace laggard::simulation {

using WaitSeconds = std::array<double, WaitKind_ARRAYSIZE>;

struct NodeSetup {
  RankId first_rank = 0;
  std::uint32_t ranks = 0;
  double sample_rate_hz = 100;
  Nanos clock_offset = 0;
  double clock_drift = 0;
  std::uint32_t most_variants = ~0U;  ///< of the call paths to each function
};

/// Stands in for a node: logs its ranks' course as the sampler would, on a clock of its own.
class SimulatedNode final : public Host {
 public:
  SimulatedNode(Course& course, const NodeSetup& setup, std::function<Nanos()> true_time);

  Nanos local_time() override { return to_local(true_time_()); }
  void fill_ticks(Window& window, unsigned level) override;
  void instruct_ranks(const ClockFit& clock, unsigned level, Nanos from) override;
  std::span<const Observation> read_ranks(bool want_detail) override;
  bool has_live_ranks() override {
    return true_time_() >= course_.start() && true_time_() < ranks_end;
  }
  void tell_load_balance(double /*ratio*/) override {}
  void kill_ranks() override {}
  void checkpoint(Profile& own, bool /*is_last*/) override;
  bool review(const Profile& live) override;
  void conclude(const Profile& merged) override { result = merged; }

  /// How far the job's clock, as this node sees it, is from the truth.
  [[nodiscard]] Nanos clock_error() const { return to_job(true_time_()) - true_time_(); }

  Names names;
  std::vector<WaitSeconds> true_waits;  ///< by local rank, up to the last read
  Nanos ranks_end = kNever;
  bool keeps_shard = true;
  Profile shard;
  std::optional<Profile> result;
  Nanos longest_live_delay = 0;
  double simulating_cpu_seconds = 0;

 private:
  struct RankLog {
    Nanos next_sample = 0;
    std::vector<Tick> logged_until;  ///< by phase
  };

  [[nodiscard]] Nanos to_local(Nanos time) const;
  [[nodiscard]] Nanos to_job(Nanos time) const { return clock_.to_job(to_local(time)); }
  [[nodiscard]] Tick next_tick(Nanos job_time) const;

  void start_ranks();
  void read_rank(std::size_t index, Nanos now);
  void log_samples(std::size_t index, const Event& event, Nanos until);
  void log_posts(std::size_t index, const Event& event);
  void log_call(Observation& observation, const Event& event, Nanos now);

  Course& course_;
  NodeSetup setup_;
  std::function<Nanos()> true_time_;
  ClockFit clock_;
  unsigned level_ = 0;
  unsigned earlier_level_ = 0;
  Nanos level_from_ = 0;
  Nanos read_until_ = 0;
  std::vector<std::vector<PathId>> paths_;  ///< by phase and variant
  std::vector<SiteId> sites_;               ///< by phase
  std::vector<Observation> observations_;
  std::vector<RankLog> logs_;
};

double thread_cpu_seconds();

}  // namespace laggard::simulation
