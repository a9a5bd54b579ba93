#include "exporters/json/json.hpp"

#include <cmath>

#include "exporters/common/escape.hpp"
#include "exporters/json/object.hpp"
#include "reducer/findings/phrases.hpp"

namespace laggard {
namespace {

Json texts_json(const std::vector<std::string>& texts) {
  return array_of(texts, repair_utf8);
}

Json rank_json(RankId rank) {
  return rank == kNoRank ? Json() : Json(rank);
}

// Whole numbers are written without a fraction, as far as they are exact.
Json whole_json(double value) {
  return value >= 0 && value < 0x1p63 ? Json(std::llround(value)) : Json(value);
}

JsonObject range_json(const Range& range) {
  return JsonObject()
      .add("min", range.min)
      .add("mean", range.mean)
      .add("max", range.max)
      .add("deviation", range.deviation)
      .add("min_rank", rank_json(range.min_rank))
      .add("max_rank", rank_json(range.max_rank));
}

Json partner_json(const PartnerSummary& partner) {
  return JsonObject()
      .add("rank", partner.rank == kNoRank ? Json() : Json(partner.rank))
      .add("count", partner.count)
      .add("bytes", whole_json(partner.bytes))
      .done();
}

Json cause_json(const CauseSummary& cause) {
  return JsonObject()
      .text("function", cause.function)
      .add("ranks", format_ranks(cause.ranks))
      .add("caused_wait_seconds", cause.caused_wait_seconds)
      .add("direct_seconds", cause.direct_seconds)
      .add("propagated_seconds", cause.propagated_seconds)
      .add("error_seconds", cause.error_seconds)
      .add("has_more_ranks", cause.has_more_ranks)
      .add("blocked", cause.blocked)
      .maybe("slowdown", cause.slowdown)
      .add("waiters", format_ranks(cause.waiters))
      .text("wait_call", cause.wait_call)
      .text("wait_caller", cause.wait_caller)
      .add("wait_kind", key_of(cause.wait_kind))
      .add("balanced_elapsed_seconds", cause.balanced_elapsed_seconds)
      .done();
}

Json finding_json(const Finding& finding) {
  return JsonObject()
      .text("kind", finding.kind)
      .add("ranks", format_ranks(finding.ranks))
      .text("message", finding.message)
      .add("severity", key_of(finding.severity))
      .add("cost_seconds", finding.cost_seconds)
      .add("error_seconds", finding.error_seconds)
      .add("evidence", texts_json(finding.evidence))
      .text("advice", finding.advice)
      .text("prediction", finding.prediction)
      .done();
}

Json line_json(const HotLine& line) {
  return JsonObject()
      .text("file", line.file)
      .add("line", line.line)
      .add("seconds", line.seconds)
      .done();
}

Json stack_json(const StackSummary& stack) {
  return JsonObject()
      .add("ranks", format_ranks(stack.ranks))
      .add("frames", texts_json(stack.frames))
      .done();
}

Json node_json(const NodeSummary& node) {
  return JsonObject()
      .text("host", node.host)
      .add("ranks", format_ranks(node.ranks))
      .add("mean_useful_seconds", node.mean_useful_seconds)
      .add("mean_preempted_seconds", node.mean_preempted_seconds)
      .maybe("ipc", node.ipc)
      .add("agent_cpu_seconds", node.agent_cpu_seconds)
      .add("agent_peak_bytes", node.agent_peak_bytes)
      .done();
}

// The parts that depend on what the job measured.
class Writer {
 public:
  explicit Writer(const Analysis& analysis) : analysis_(analysis), job_(analysis.job) {}

  [[nodiscard]] Json document() const {
    const Verdict& verdict = analysis_.verdict;
    return JsonObject()
        .add("schema", kJsonSchema)
        .add("job", job())
        .add("verdict", JsonObject()
                            .text("headline", verdict.headline)
                            .add("cause", texts_json(verdict.cause))
                            .text("prediction", verdict.prediction))
        .add("efficiency", efficiency_json(analysis_.efficiency))
        .add("threads", threads())
        .add("time", time())
        .add("causes", array_of(analysis_.blame.causes, cause_json))
        .add("findings", array_of(analysis_.findings, finding_json))
        .add("notices", texts_json(analysis_.notices))
        .add("stacks", array_of(analysis_.stacks, stack_json))
        .add("critical_path", critical_path())
        .add("counters", counters(analysis_.counters))
        .maybe("ipc", analysis_.ipc)
        .add("regions", rows(analysis_.regions))
        .add("mpi", rows(analysis_.calls))
        .add("sites", rows(analysis_.sites))
        .add("functions", rows(analysis_.functions))
        .add("nodes", array_of(analysis_.nodes, node_json))
        .add("ranks", rows(analysis_.ranks))
        .done();
  }

 private:
  template <typename Row>
  [[nodiscard]] Json rows(const std::vector<Row>& table) const {
    return array_of(table, [this](const Row& each) { return row(each).done(); });
  }

  [[nodiscard]] Json from_ticks(double seconds) const {
    return job_.waits_measured ? Json(seconds) : Json();
  }

  [[nodiscard]] JsonObject waits(const WaitSeconds& seconds) const {
    JsonObject object;
    for (int kind = 0; kind < WaitKind_ARRAYSIZE; ++kind) {
      object.put(key_of(static_cast<WaitKind>(kind)), from_ticks(seconds.by_kind[kind]));
    }
    return object;
  }

  [[nodiscard]] JsonObject with_waits(JsonObject&& object, const WaitSeconds& seconds) const {
    return std::move(object)
        .add("wait_seconds", waits(seconds))
        .add("wait_error_seconds", from_ticks(seconds.error))
        .add("wrong_order_seconds", from_ticks(seconds.wrong_order))
        .add("unattributed_seconds", from_ticks(seconds.unattributed));
  }

  [[nodiscard]] Json counters(const CounterValues& values) const {
    Json object = Json::object();
    for (std::size_t at = 0; at < values.size(); ++at) {
      const std::optional<double>& value = values[at];
      object[repair_utf8(job_.counters[at])] = value ? Json(*value) : Json();
    }
    return object;
  }

  [[nodiscard]] JsonObject job() const {
    return JsonObject()
        .add("state", key_of(job_.state))
        .add("ranks", job_.ranks)
        .add("nodes", job_.nodes)
        .add("elapsed_seconds", job_.elapsed_seconds)
        .add("paused_seconds", job_.paused_seconds)
        .add("ranks_reporting", job_.ranks_reporting)
        .add("nodes_reporting", job_.nodes_reporting)
        .text("id", job_.id)
        .text("name", job_.name)
        .add("command", texts_json(job_.command))
        .maybe("exit_status", job_.exit_status)
        .text("ending", job_.ending)
        .add("start_unix_seconds", to_seconds(job_.start_ns))
        .text("mpi_library", job_.mpi_library)
        .text("laggard_version", job_.laggard_version)
        .add("sample_rate_hz", job_.sample_rate_hz)
        .add("ticks_per_second", job_.ticks_per_second)
        .add("clock_error_seconds", job_.clock_error_seconds);
  }

  [[nodiscard]] JsonObject time() const {
    const TimeSplit& split = analysis_.time;
    return with_waits(JsonObject()
                          .add("core_seconds", split.core_seconds)
                          .add("useful_seconds", split.useful_seconds.sum)
                          .add("mpi_seconds", split.mpi_seconds)
                          .add("runtime_seconds", split.runtime_seconds)
                          .add("transfer_seconds", from_ticks(split.transfer_seconds)),
                      split.waits)
        .add("minor_cause_seconds", from_ticks(analysis_.blame.minor_seconds))
        .add("unexplained_seconds", from_ticks(analysis_.blame.unexplained_seconds))
        .add("preempted_seconds", split.preempted_seconds);
  }

  [[nodiscard]] Json threads() const {
    if (!analysis_.threads) {
      return {};
    }
    const ThreadEfficiency& threads = *analysis_.threads;
    return JsonObject()
        .add("count", threads.threads)
        .maybe("hybrid_parallel", analysis_.efficiency.hybrid_parallel)
        .add("openmp", threads.openmp)
        .add("serial", threads.serial)
        .add("region", threads.region)
        .add("barrier_seconds", threads.barrier_seconds)
        .add("lock_seconds", threads.lock_seconds)
        .add("serial_idle_seconds", threads.serial_idle_seconds)
        .add("mpi_idle_seconds", threads.mpi_idle_seconds)
        .done();
  }

  [[nodiscard]] Json critical_path() const {
    if (!analysis_.critical_path) {
      return {};
    }
    return JsonObject()
        .add("mpi_seconds", analysis_.critical_path->mpi_seconds)
        .add("ideal_network_elapsed_seconds",
             analysis_.critical_path->ideal_network_elapsed_seconds)
        .done();
  }

  [[nodiscard]] JsonObject row(const RankSummary& rank) const {
    return with_waits(JsonObject()
                          .add("rank", rank.rank)
                          .text("host", rank.host)
                          .add("state", key_of(rank.state))
                          .add("useful_seconds", rank.useful_seconds)
                          .add("mpi_seconds", rank.mpi_seconds)
                          .add("runtime_seconds", rank.runtime_seconds)
                          .add("caused_wait_seconds", from_ticks(rank.caused_wait_seconds))
                          .add("propagated_wait_seconds", from_ticks(rank.propagated_wait_seconds)),
                      rank.waits)
        .add("preempted_seconds", rank.preempted_seconds)
        .add("blocked_seconds", rank.blocked_seconds)
        .add("sent_to", array_of(rank.sent_to, partner_json))
        .add("got_from", array_of(rank.got_from, partner_json))
        .add("counters", counters(rank.counters))
        .maybe("ipc", rank.ipc);
  }

  [[nodiscard]] JsonObject row(const CallSummary& call) const {
    return JsonObject()
        .text("call", call.call)
        .add("count", call.count)
        .add("bytes", whole_json(call.bytes))
        .add("seconds", call.seconds)
        .add("seconds_estimated", call.seconds_estimated)
        .add("wait_seconds", from_ticks(call.wait_seconds));
  }

  [[nodiscard]] JsonObject row(const SiteSummary& site) const {
    return with_waits(JsonObject()
                          .text("call", site.call)
                          .text("function", site.function)
                          .text("file", site.file)
                          .add("line", site.line)
                          .add("count", site.count)
                          .add("bytes", whole_json(site.bytes))
                          .add("seconds", site.seconds.sum)
                          .add("seconds_estimated", site.seconds_estimated)
                          .add("rank_seconds", range_json(site.seconds)),
                      site.waits);
  }

  [[nodiscard]] JsonObject row(const FunctionSummary& function) const {
    return JsonObject()
        .text("name", function.name)
        .add("self_seconds", range_json(function.self_seconds))
        .add("error_seconds", function.error_seconds)
        .add("blocked_seconds", function.blocked_seconds)
        .maybe("critical_seconds", function.critical_seconds)
        .maybe("critical_imbalance_seconds", function.critical_imbalance_seconds)
        .text("module", function.module)
        .text("file", function.file)
        .add("lines", array_of(function.lines, line_json))
        .add("counters", counters(function.counters))
        .maybe("ipc", function.ipc);
  }

  [[nodiscard]] JsonObject row(const RegionSummary& region) const {
    return with_waits(JsonObject()
                          .text("name", region.name)
                          .add("visits", region.visits)
                          .add("elapsed_seconds", range_json(region.elapsed_seconds))
                          .add("useful_seconds", range_json(region.time.useful_seconds))
                          .add("efficiency", efficiency_json(region.efficiency)),
                      region.time.waits)
        .add("causes", array_of(region.blame.causes, cause_json));
  }

  const Analysis& analysis_;
  const JobSummary& job_;
};

}  // namespace

JsonObject efficiency_json(const Efficiency& efficiency) {
  return JsonObject()
      .maybe("parallel", efficiency.parallel)
      .maybe("load_balance", efficiency.load_balance)
      .maybe("communication", efficiency.communication)
      .maybe("load_balance_between_nodes", efficiency.load_balance_between_nodes)
      .maybe("load_balance_within_nodes", efficiency.load_balance_within_nodes)
      .maybe("serialisation", efficiency.serialisation)
      .maybe("transfer", efficiency.transfer);
}

Json json_of(const Analysis& analysis) {
  return Writer(analysis).document();
}

std::string to_json(const Analysis& analysis) {
  return json_of(analysis).dump(2) + '\n';
}

}  // namespace laggard
