#include "exporters/cube/severities.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "reducer/findings/phrases.hpp"
#include "reducer/model/spread.hpp"

namespace laggard::cube {
namespace {

using By = Split::By;

struct NodeShare {
  std::size_t node = 0;
  double weight = 0;
};
using Placement = std::vector<NodeShare>;

class SeverityCollector {
 public:
  SeverityCollector(const ProfileIndex& index, const Analysis& analysis)
      : index_(&index), analysis_(&analysis), result_{CallTree(index)} {
    for (int kind = 0; kind < WaitKind_ARRAYSIZE; ++kind) {
      const auto wait_kind = static_cast<WaitKind>(kind);
      wait_kinds_.at(kind) =
          define({std::string(key_of(wait_kind)), std::string(words_of(wait_kind)), "sec",
                  "Estimated from ticks", waiting_});
    }
    for (const std::string& name : analysis.job.counters) {
      counters_.push_back(define({name, name, "occ", "Outside MPI"}));
    }
  }

  Severities collect() && {
    for (std::size_t node = 0; node < result_.tree.nodes().size(); ++node) {
      for (const PathTime* time : result_.tree.nodes()[node].times) {
        add_sampled(node, *time);
      }
    }
    for (const SiteSummary& site : analysis_->sites) {
      add_site(site);
    }
    for (const WaitSite& row : index_->profile().wait_sites()) {
      add_waits(row.path() != 0 ? Placement{{result_.tree.node_of(row.path()), 1}}
                                : placement_of(index_->site(row.site())),
                row.waits());
    }
    if (const double seconds = analysis_->time.waits.by_kind[WAIT_AT_FINALIZE]; seconds > 0) {
      add(wait_kinds_[WAIT_AT_FINALIZE], {{call_node(CallTree::kRoot, "MPI_Finalize"), 1}}, seconds,
          {.by = By::kWaitKind, .kind = WAIT_AT_FINALIZE});
    }
    for (const Cause* cause : causes_beyond_noise(*index_, analysis_->blame)) {
      const Placement placement{{result_.tree.node_of(cause->path()), 1}};
      add(direct_, placement, cause->direct_seconds(), {.by = By::kCulprits, .cause = cause});
      add(propagated_, placement, cause->propagated_seconds(),
          {.by = By::kCulprits, .cause = cause});
    }
    return std::move(result_);
  }

 private:
  std::size_t define(Metric metric) {
    result_.metrics.push_back(std::move(metric));
    return result_.metrics.size() - 1;
  }

  void add(std::size_t metric, const Placement& placement, double value, const Split& split) {
    double whole = 0;
    for (const NodeShare& share : placement) {
      whole += share.weight;
    }
    for (const NodeShare& share : placement) {
      if (const double part = value * share.weight / whole; part > 0 && std::isfinite(part)) {
        result_.amounts.push_back({metric, share.node, part, split});
      }
    }
  }

  void add_sampled(std::size_t node, const PathTime& time) {
    const double seconds = time.seconds().sum();
    const FunctionId owner = index_->owner_of(time.path());
    const auto& nodes = result_.tree.nodes();
    if (is_mpi_activity(time.activity())) {
      // The wrappers' exact times are used instead. The samples only say where they belong.
      const FunctionId call = id_of_text(index_->function_name(nodes[node].function));
      const FunctionId caller = nodes[nodes[node].parent].function;
      sampled_calls_[combine_ids(call, caller)].push_back({node, seconds});
      if (owner != caller) {
        sampled_calls_[combine_ids(call, owner)].push_back({node, seconds});
      }
    } else if (is_own_activity(time.activity())) {
      const Split split{.by = By::kFunction, .function = owner};
      add(time.activity() == BLOCKED ? blocked_ : computation_, {{node, 1}}, seconds, split);
      for (int counter = 0; counter < std::min<int>(time.counters_size(), counters_.size());
           ++counter) {
        add(counters_[counter], {{node, 1}}, time.counters(counter), split);
      }
    } else {
      add(runtime_, {{node, 1}}, seconds, {.by = By::kRuntime});
    }
  }

  std::size_t call_node(std::size_t parent, const std::string& call) {
    result_.call_names[id_of_text(call)] = call;
    return result_.tree.child_of(parent, id_of_text(call));
  }

  /// The sampled stacks that end in the site's call and caller; or else a short stack of its own.
  const Placement& placement_of(const CallSite& site) {
    Placement& placement = sampled_calls_[combine_ids(id_of_text(site.call()), site.function())];
    if (std::ranges::none_of(placement, [](const NodeShare& share) { return share.weight > 0; })) {
      placement = {
          {call_node(result_.tree.child_of(CallTree::kRoot, site.function()), site.call()), 1}};
    }
    return placement;
  }

  void add_site(const SiteSummary& site) {
    const Placement& placement = placement_of(index_->site(site.id));
    add(analysis_->job.waits_measured ? transfer_ : mpi_, placement,
        site.seconds.sum - site.waits.total - site.waits.unattributed, {.by = By::kTransfer});
    add(calls_, placement, static_cast<double>(site.count), {});
    add(bytes_, placement, site.bytes, {});
  }

  void add_waits(const Placement& placement, const Waits& waits) {
    for (int kind = 0; kind < WaitKind_ARRAYSIZE; ++kind) {
      const auto wait_kind = static_cast<WaitKind>(kind);
      if (wait_kind != WAIT_AT_FINALIZE) {
        add(wait_kinds_.at(kind), placement, wait_of(waits, wait_kind),
            {.by = By::kWaitKind, .kind = wait_kind});
      }
    }
    add(unattributed_, placement, waits.unattributed_seconds(), {.by = By::kUnattributed});
  }

  const ProfileIndex* index_;
  const Analysis* analysis_;
  Severities result_;
  std::unordered_map<std::uint64_t, Placement> sampled_calls_;

  std::size_t time_ = define({"time", "Time", "sec",
                              "Sampled outside MPI and measured inside it. A call path's split "
                              "over ranks is estimated from each rank's totals."});
  std::size_t computation_ = define({"computation", "Computation", "sec", "Sampled", time_});
  std::size_t blocked_ =
      define({"blocked", "Blocked", "sec", "Sleeping, file I/O or a lock", computation_});
  std::size_t runtime_ = define(
      {"runtime", "Other runtimes", "sec", "Waiting or idle in OpenMP or another runtime", time_});
  std::size_t mpi_ = define({"mpi", "MPI", "sec", "Measured for each call site", time_});
  std::size_t transfer_ = define({"transfer", "Transfer", "sec", "In MPI, and not waiting", mpi_});
  std::size_t waiting_ = define({"waiting", "Waiting", "sec", "Estimated from ticks", mpi_});
  std::size_t unattributed_ =
      define({"unattributed", "Unattributed", "sec", "Not known to be waiting or transfer", mpi_});
  std::size_t caused_ =
      define({"caused_wait", "Waiting caused", "sec", "Delay costs beyond noise, on the culprit"});
  std::size_t direct_ =
      define({"direct", "Direct", "sec", "On the ranks that waited for the culprit", caused_});
  std::size_t propagated_ = define(
      {"propagated", "Propagated", "sec", "Through ranks that the culprit made late", caused_});
  std::size_t calls_ =
      define({"mpi_calls", "MPI calls (spread evenly)", "occ",
              "Exact in sum; spread evenly over ranks, and by time over a site's call paths"});
  std::size_t bytes_ =
      define({"mpi_bytes", "MPI bytes (spread evenly)", "bytes",
              "Exact in sum; spread evenly over ranks, and by time over a site's call paths"});
  std::array<std::size_t, WaitKind_ARRAYSIZE> wait_kinds_{};
  std::vector<std::size_t> counters_;
};

}  // namespace

Severities severities_of(const ProfileIndex& index, const Analysis& analysis) {
  return SeverityCollector(index, analysis).collect();
}

}  // namespace laggard::cube
