#include "tests/synthetic/synthetic.hpp"

#include <algorithm>
#include <cmath>

#include "reducer/model/spread.hpp"

namespace laggard::test {
namespace {

constexpr double kFillerSeconds = 1e-6;
constexpr double kSampleRateHz = 100;
constexpr double kTicksPerSecond = 1000;
constexpr int kSteps = 1000;
constexpr int kBytesPerStep = 1 << 16;
constexpr int kListed = 16;
constexpr SiteId kAllreduceSite = 1;
constexpr PathId kMainPath = 1;

class Builder {
 public:
  Builder(const SyntheticJob& job, RankId first, RankId end)
      : job_(job), first_(first), end_(std::min(end, job.ranks)) {
    for (RankId rank = 0; rank < job.ranks; ++rank) {
      double useful = job.filler_paths * kFillerSeconds;
      for (const SyntheticFunction& function : job.functions) {
        useful += function.seconds(rank);
      }
      useful_.push_back(useful);
    }
    slowest_ = static_cast<RankId>(std::ranges::max_element(useful_) - useful_.begin());
    elapsed_ = useful_[slowest_] + job.transfer_seconds;
  }

  Profile build() {
    describe_job();
    add_path("main", 0, kMainPath, "main");
    for (RankId rank = first_; rank < end_; ++rank) {
      add_rank(rank);
    }
    for (RankId lowest = first_; lowest < end_; lowest += job_.ranks_per_node) {
      add_node(lowest, std::min(end_, lowest + job_.ranks_per_node));
    }
    for (const SyntheticFunction& function : job_.functions) {
      add_function(function);
    }
    add_fillers();
    add_exchange();
    return std::move(profile_);
  }

 private:
  Totals& totals() { return *profile_.mutable_totals(); }
  [[nodiscard]] Nanos end_ns() const { return job_.start_ns + std::llround(elapsed_ * 1e9); }
  [[nodiscard]] double wait_on(RankId rank) const { return useful_[slowest_] - useful_[rank]; }
  [[nodiscard]] std::string host_of(RankId rank) const {
    return std::string("n").append(std::to_string(rank / job_.ranks_per_node));
  }

  void describe_job() {
    Job& job = *profile_.mutable_job();
    job.set_state(job_.state);
    job.set_id("42.0");
    job.set_name(job_.name);
    job.add_command(job_.name);
    job.set_interval_seconds(1);
    job.set_sample_rate_hz(kSampleRateHz);
    job.set_laggard_version("0.1.0");
    job.set_expected_nodes((job_.ranks - 1) / job_.ranks_per_node + 1);
    totals().set_world_size(job_.ranks);
    totals().set_ranks(end_ - first_);
    totals().set_ranks_finalized(job_.state == Job::COMPLETED ? end_ - first_ : 0);
    totals().set_start_ns(job_.start_ns);
    totals().set_end_ns(end_ns());
    totals().set_oldest_update_ns(end_ns());
    totals().set_ticks_per_second(kTicksPerSecond);
    totals().set_critical_walks(1);
    totals().set_critical_seconds(elapsed_);
    totals().set_critical_mpi_seconds(job_.transfer_seconds);
    Recent& recent = *totals().mutable_recent();
    recent.set_seconds(2);
    recent.mutable_useful_share_histogram()->Resize(50, 0);
    recent.mutable_strip_sum()->Resize(std::min(job_.ranks, 256), 0);
    recent.mutable_strip_count()->Resize(std::min(job_.ranks, 256), 0);
  }

  void add_path(const std::string& name, PathId parent, PathId id, const std::string& owner) {
    Function& function = *profile_.add_functions();
    function.set_id(synthetic_function_id(name));
    function.set_name(name);
    function.set_module("solver");
    function.set_file("solver.cpp");
    CallPath& path = *profile_.add_paths();
    path.set_id(id);
    path.set_parent(parent);
    path.set_function(function.id());
    path.set_owner(synthetic_function_id(owner));
  }

  void add_rank(RankId id) {
    Rank& rank = *profile_.add_ranks();
    rank.set_rank(id);
    rank.set_host(host_of(id));
    rank.set_state(job_.state == Job::COMPLETED ? Rank::FINALIZED : Rank::RUNNING);
    rank.set_start_ns(job_.start_ns);
    rank.set_end_ns(end_ns());
    rank.set_useful_seconds(useful_[id]);
    rank.set_mpi_seconds(elapsed_ - useful_[id]);
    rank.set_last_path(synthetic_path_id(
        id == slowest_ && !job_.functions.empty() ? job_.functions.front().name : "MPI_Allreduce"));
    add_wait(*rank.mutable_waits(), WAIT_AT_NXN, wait_on(id));
    rank.mutable_waits()->set_variance(wait_on(id) / kTicksPerSecond);
    if (wait_on(id) > 0) {
      RankShare& culprit = *rank.add_waited_for();
      culprit.set_rank(slowest_);
      culprit.set_seconds(wait_on(id));
    }
    for (const RankId neighbour : {(id + 1) % job_.ranks, (id + job_.ranks - 1) % job_.ranks}) {
      if (rank.sent_to().empty() || rank.sent_to(0).rank() != neighbour) {
        Partner& partner = *rank.add_sent_to();
        partner.set_rank(neighbour);
        partner.set_messages(kSteps);
        partner.set_bytes(kSteps * kBytesPerStep);
      }
    }
    add_to_spread(*totals().mutable_useful_seconds(), id, rank.useful_seconds());
    add_to_spread(*totals().mutable_mpi_seconds(), id, rank.mpi_seconds());
    merge_waits(*totals().mutable_waits(), rank.waits());
    add_recent(id, useful_[id] / elapsed_);
  }

  void add_recent(RankId rank, double share) {
    Recent& recent = *totals().mutable_recent();
    add_to_spread(*recent.mutable_useful_share(), rank, share);
    ++*recent.mutable_useful_share_histogram()->Mutable(std::min(49, static_cast<int>(share * 50)));
    const int cell = rank * recent.strip_sum_size() / job_.ranks;
    *recent.mutable_strip_sum()->Mutable(cell) += static_cast<float>(share);
    ++*recent.mutable_strip_count()->Mutable(cell);
    if (rank == slowest_ || totals().busiest_ranks_size() < kListed - 1) {
      describe_outlier(*totals().add_busiest_ranks(), rank, useful_[rank]);
    }
  }

  void describe_outlier(Outlier& outlier, RankId rank, double useful) const {
    outlier.set_rank(rank);
    outlier.set_host(host_of(rank));
    outlier.set_useful_seconds(useful);
    outlier.set_recent_useful_share(useful / elapsed_);
  }

  void add_node(RankId lowest, RankId end) {
    double useful = 0;
    for (RankId rank = lowest; rank < end; ++rank) {
      useful += useful_[rank] / (end - lowest);
    }
    Node& node = *profile_.add_nodes();
    node.set_host(host_of(lowest));
    node.set_agent(lowest / job_.ranks_per_node);
    node.set_ranks(end - lowest);
    node.set_updated_ns(end_ns());
    totals().set_nodes(totals().nodes() + 1);
    add_to_spread(*totals().mutable_node_useful_seconds(), lowest, useful);
    if (totals().busiest_nodes_size() < kListed) {
      describe_outlier(*totals().add_busiest_nodes(), lowest, useful);
    }
  }

  void add_time(const std::string& name, const Spread& seconds, bool blocked) {
    add_path(name, kMainPath, synthetic_path_id(name), name);
    PathTime& path = *profile_.add_path_times();
    path.set_path(synthetic_path_id(name));
    path.set_activity(blocked ? BLOCKED : COMPUTING);
    *path.mutable_seconds() = seconds;
    FunctionTime& function = *profile_.add_function_times();
    function.set_function(synthetic_function_id(name));
    *function.mutable_seconds() = seconds;
    function.set_blocked_seconds(blocked ? seconds.sum() : 0);
    function.set_samples(std::llround(std::ceil(seconds.sum() * kSampleRateHz)));
  }

  void add_function(const SyntheticFunction& function) {
    const FunctionId id = synthetic_function_id(function.name);
    Spread seconds;
    for (Rank& rank : *profile_.mutable_ranks()) {
      const auto rank_id = static_cast<RankId>(rank.rank());
      add_to_spread(seconds, rank_id, function.seconds(rank_id));
      if (rank.functions_size() < kListed) {
        RankFunction& row = *rank.add_functions();
        row.set_function(id);
        row.set_seconds(static_cast<float>(function.seconds(rank_id)));
      }
    }
    add_time(function.name, seconds, function.blocked);
    LineTime& line = *profile_.add_line_times();
    line.set_function(id);
    line.set_file("solver.cpp");
    line.set_line(10 * profile_.line_times_size());
    line.set_seconds(seconds.sum());
    CriticalTime& critical = *profile_.add_critical_times();
    critical.set_function(id);
    critical.set_seconds(function.seconds(slowest_));
    add_cause(function);
  }

  void add_cause(const SyntheticFunction& function) {
    Cause cause;
    for (RankId rank = first_; rank < end_; ++rank) {
      const double excess = function.seconds(slowest_) - function.seconds(rank);
      if (excess <= 0) {
        continue;
      }
      cause.set_direct_seconds(cause.direct_seconds() + excess);
      cause.set_culprit_seconds(cause.culprit_seconds() + function.seconds(slowest_));
      cause.set_waiter_seconds(cause.waiter_seconds() + function.seconds(rank));
      if (cause.waiters_size() < kListed) {
        RankShare& waiter = *cause.add_waiters();
        waiter.set_rank(rank);
        waiter.set_seconds(excess);
      }
    }
    if (cause.waiters().empty()) {
      return;
    }
    cause.set_path(synthetic_path_id(function.name));
    cause.set_blocked(function.blocked);
    cause.set_variance(cause.direct_seconds() / kTicksPerSecond);
    cause.set_wait_site(kAllreduceSite);
    cause.set_wait_path(synthetic_path_id("MPI_Allreduce"));
    cause.set_wait_kind(WAIT_AT_NXN);
    cause.set_wait_site_seconds(cause.direct_seconds());
    RankShare& culprit = *cause.add_culprits();
    culprit.set_rank(slowest_);
    culprit.set_seconds(cause.direct_seconds());
    *profile_.add_causes() = std::move(cause);
  }

  void add_fillers() {
    Spread seconds;
    for (RankId rank = first_; rank < end_; ++rank) {
      add_to_spread(seconds, rank, kFillerSeconds);
    }
    for (int filler = 0; filler < job_.filler_paths; ++filler) {
      add_time("model::physics::Kernel<double, " + std::to_string(filler) +
                   ">::apply(std::vector<double, std::allocator<double> >&, int)",
               seconds, false);
    }
  }

  void add_exchange() {
    add_path("exchange", kMainPath, synthetic_path_id("exchange"), "exchange");
    add_path("MPI_Allreduce", synthetic_path_id("exchange"), synthetic_path_id("MPI_Allreduce"),
             "exchange");
    PathTime& path = *profile_.add_path_times();
    path.set_path(synthetic_path_id("MPI_Allreduce"));
    path.set_activity(IN_MPI);
    *path.mutable_seconds() = totals().mpi_seconds();
    CallSite& site = *profile_.add_call_sites();
    site.set_id(kAllreduceSite);
    site.set_call("MPI_Allreduce");
    site.set_function(synthetic_function_id("exchange"));
    site.set_file("solver.cpp");
    site.set_line(200);
    site.set_count(static_cast<std::uint64_t>(kSteps) * (end_ - first_));
    site.set_bytes(static_cast<double>(site.count()) * kBytesPerStep);
    *site.mutable_seconds() = totals().mpi_seconds();
    WaitSite& waits = *profile_.add_wait_sites();
    waits.set_site(kAllreduceSite);
    waits.set_path(path.path());
    *waits.mutable_waits() = totals().waits();
    Culprit& culprit = *profile_.add_culprits();
    culprit.set_rank(slowest_);
    culprit.set_direct_seconds(total_of(totals().waits()));
    MessageSizes& sizes = *profile_.add_message_sizes();
    sizes.set_bucket(17);
    sizes.set_count(site.count());
  }

  const SyntheticJob& job_;
  RankId first_;
  RankId end_;
  std::vector<double> useful_;
  RankId slowest_ = 0;
  double elapsed_ = 0;
  Profile profile_;
};

}  // namespace

std::function<double(RankId)> evenly(double seconds) {
  return [=](RankId) { return seconds; };
}

std::function<double(RankId)> slow_on(RankId rank, double slow_seconds, double seconds) {
  return [=](RankId asked) { return asked == rank ? slow_seconds : seconds; };
}

SyntheticJob imbalanced_job(int ranks) {
  return {
      .ranks = ranks,
      .functions = {{"md::Pair::compute(int, int)", slow_on(0, 6, 2)}, {"integrate", evenly(3)}},
      .transfer_seconds = 0.2};
}

std::vector<std::string> hostile_names() {
  return {"</script><script>alert(1)</script>",
          R"(say "hi", it's a back\slash)",
          "two\nlines\r\n",
          "=SUM(A1:A9)",
          "\x1b[2J\x1b]0;title\x07",
          "bad\xff\xc0\xaf bytes\xed\xa0\x80\xe2\x82",
          std::string("nul\0; {} %s %n", 14)};
}

SyntheticJob hostile_job() {
  SyntheticJob job{.name = ""};
  for (const std::string& name : hostile_names()) {
    job.name += name;
    job.functions.push_back({name, slow_on(0, 2, 1)});
  }
  return job;
}

Profile synthetic_profile(const SyntheticJob& job) {
  return Builder(job, 0, job.ranks).build();
}

Profile synthetic_shard(const SyntheticJob& job, int node) {
  return Builder(job, node * job.ranks_per_node, (node + 1) * job.ranks_per_node).build();
}

Profile without_detail(Profile profile) {
  profile.clear_ranks();
  profile.clear_culprits();
  profile.clear_nodes();
  profile.clear_line_times();
  profile.clear_timeline();
  return profile;
}

FunctionId synthetic_function_id(const std::string& name) {
  return id_of_text(name);
}

PathId synthetic_path_id(const std::string& name) {
  return combine_ids(kMainPath, id_of_text(name));
}

}  // namespace laggard::test
