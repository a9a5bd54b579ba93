#include "tests/simulation/cluster.hpp"

#include <algorithm>
#include <functional>
#include <queue>
#include <string>
#include <utility>

#include "sampler/segment/ticks.hpp"

namespace laggard::simulation {
namespace {

constexpr Nanos kBoot = 1'800'000'000'300'000'000;
constexpr Nanos kRanksStartAfter = 200'000'000;
constexpr Nanos kLatency = 8'000;
constexpr Nanos kSpinStep = 5'000;
constexpr std::size_t kMaxWaitingPerSender = 64;

std::vector<NodeSetup> node_setups(std::uint32_t ranks, const ClusterSetup& cluster) {
  const std::vector<AgentId> children = TreeShape(0, cluster.nodes, cluster.fan_out).children();
  const auto is_full = [&](AgentId node) {
    return cluster.full_node_ranks > 0 && (node == 0 || std::ranges::binary_search(children, node));
  };
  const auto full_nodes = cluster.full_node_ranks > 0 ? children.size() + 1 : 0;
  std::size_t nodes_left = cluster.nodes - full_nodes;
  std::size_t ranks_left = ranks - full_nodes * cluster.full_node_ranks;
  std::vector<NodeSetup> setups;
  RankId first_rank = 0;
  for (AgentId node = 0; node < cluster.nodes; ++node) {
    NodeSetup& setup =
        setups.emplace_back(NodeSetup{.first_rank = first_rank,
                                      .ranks = cluster.full_node_ranks,
                                      .clock_offset = cluster.clock_offset * (node % 8),
                                      .clock_drift = cluster.clock_drift * (node % 8)});
    if (!is_full(node)) {
      setup.ranks = ranks_left / nodes_left--;
      ranks_left -= setup.ranks;
      if (cluster.full_node_ranks > 0) {
        setup.sample_rate_hz = 10;
        setup.most_variants = 4;
      }
    }
    first_rank += static_cast<RankId>(setup.ranks);
  }
  return setups;
}

}  // namespace

ReducerSettings settings_for(int node, int fan_out) {
  ReducerSettings settings{{}, "n" + std::to_string(node), fan_out, ticks::kMaxLevel};
  settings.job.set_interval_seconds(1);
  return settings;
}

class SimulatedCluster::Agent final : public Transport {
 public:
  Agent(SimulatedCluster& cluster, AgentId self, const ClusterSetup& setup, const NodeSetup& own)
      : node(cluster.course_, own, [&cluster] { return cluster.now_; }),
        cluster_(cluster),
        self_(self),
        size_(setup.nodes),
        parent_(TreeShape(self, setup.nodes, setup.fan_out).parent()) {
    reducer = std::make_unique<Reducer>(settings_for(self, setup.fan_out), node, *this, node.names);
  }

  [[nodiscard]] AgentId self() const override { return self_; }
  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] bool is_busy() const override { return false; }

  bool send(AgentId to, std::string bytes) override {
    Agent& other = *cluster_.agents_[to];
    const auto is_mine = [this](const Letter& letter) { return letter.message.from == self_; };
    if (other.is_frozen && std::ranges::count_if(other.inbox_, is_mine) >=
                               static_cast<std::ptrdiff_t>(kMaxWaitingPerSender)) {
      return false;
    }
    usage.bytes_sent += bytes.size();
    usage.bytes_to_parent += to == parent_ ? bytes.size() : 0;
    ++usage.messages;
    other.inbox_.push_back({cluster_.now_ + kLatency, {self_, std::move(bytes)}});
    return true;
  }

  std::optional<Message> receive() override {
    if (inbox_.empty() || inbox_.front().arrival > cluster_.now_) {
      return std::nullopt;
    }
    ++usage.messages;
    Message message = std::move(inbox_.front().message);
    inbox_.pop_front();
    return message;
  }

  void poll() {
    // Reading the CPU clock is dear, so it is read only where the figures are wanted.
    const bool is_measured = self_ == 0;
    const double before = is_measured ? thread_cpu_seconds() - node.simulating_cpu_seconds : 0;
    const Nanos pause = reducer->poll();
    usage.cpu_seconds +=
        is_measured ? thread_cpu_seconds() - node.simulating_cpu_seconds - before : 0;
    usage.wake_ups += pause > 0 ? 1 : 0;
    const auto lateness = static_cast<Nanos>(combine_ids(self_, cluster_.now_) % 100'000);
    wake_at = cluster_.now_ + (pause > 0 ? pause + lateness : kSpinStep);
  }

  [[nodiscard]] bool is_active() const { return !is_frozen && !reducer->is_finished(); }

  SimulatedNode node;
  std::unique_ptr<Reducer> reducer;
  AgentUsage usage;
  Nanos wake_at = 0;
  bool is_frozen = false;

 private:
  struct Letter {
    Nanos arrival = 0;
    Message message;
  };

  SimulatedCluster& cluster_;
  AgentId self_;
  int size_;
  AgentId parent_;
  std::deque<Letter> inbox_;
};

SimulatedCluster::SimulatedCluster(Program program, const ClusterSetup& setup)
    : now_(kBoot), course_(std::move(program), kBoot + kRanksStartAfter) {
  for (const NodeSetup& own : node_setups(course_.program().ranks, setup)) {
    agents_.push_back(std::make_unique<Agent>(*this, agents_.size(), setup, own));
  }
  run_until(course_.start());
}

SimulatedCluster::~SimulatedCluster() = default;

void SimulatedCluster::run_for(double seconds) {
  run_until(now_ + to_nanos(seconds));
}

void SimulatedCluster::run_until(Nanos end) {
  using Alarm = std::pair<Nanos, std::size_t>;
  std::priority_queue<Alarm, std::vector<Alarm>, std::greater<>> alarms;
  for (std::size_t index = 0; index < agents_.size(); ++index) {
    alarms.emplace(std::max(agents_[index]->wake_at, now_), index);
  }
  while (!alarms.empty() && alarms.top().first < end) {
    const auto [time, index] = alarms.top();
    alarms.pop();
    now_ = time;
    if (Agent& agent = *agents_[index]; agent.is_active()) {
      agent.poll();
      alarms.emplace(agent.wake_at, index);
    }
  }
  now_ = end;
}

void SimulatedCluster::finish(bool signal_all) {
  for (const auto& agent : agents_) {
    agent->node.ranks_end = now_;
  }
  for (std::size_t index = 0; index < (signal_all ? agents_.size() : 1); ++index) {
    agents_[index]->reducer->request_stop();
    agents_[index]->wake_at = now_;
  }
  run_for(10);
}

void SimulatedCluster::set_frozen(int node, bool is_frozen) {
  agents_[node]->is_frozen = is_frozen;
}

void SimulatedCluster::remove_agent(int node) {
  set_frozen(node, true);
  agents_[node]->reducer.reset();
}

SimulatedNode& SimulatedCluster::node(int index) {
  return agents_[index]->node;
}

AgentUsage& SimulatedCluster::usage(int index) {
  return agents_[index]->usage;
}

const Profile& SimulatedCluster::live_profile() const {
  return agents_[0]->reducer->live_profile();
}

const WaitSeconds& SimulatedCluster::true_waits(RankId rank) {
  int index = 0;
  for (; rank >= std::ssize(node(index).true_waits); ++index) {
    rank -= static_cast<RankId>(node(index).true_waits.size());
  }
  return node(index).true_waits[rank];
}

}  // namespace laggard::simulation
