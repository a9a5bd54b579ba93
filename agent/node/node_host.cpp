#include "agent/node/node_host.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include <cstdio>
#include <ctime>
#include <stdexcept>
#include <utility>

#include "agent/node/window_ticks.hpp"
#include "exporters/common/escape.hpp"
#include "exporters/common/files.hpp"
#include "exporters/store/store.hpp"
#include "reducer/checks/checks.hpp"

namespace laggard {
namespace {

constexpr Nanos kLiveSavePeriod = 1'900'000'000;

std::string host_name() {
  utsname system{};
  uname(&system);
  const std::string name = system.nodename;
  return name.substr(0, name.find('.'));
}

}  // namespace

void print_for_user(const std::string& lines) {
  for (std::size_t start = 0, end = 0; start < lines.size(); start = end + 1) {
    end = std::min(lines.find('\n', start), lines.size());
    const std::string line = "laggard: " + printable(lines.substr(start, end - start)) + "\n";
    std::fputs(line.c_str(), stdout);
  }
  std::fflush(stdout);
}

NodeHost::NodeHost(const AgentOptions& options, const Transport& transport, NodeReader& reader)
    : options_(options),
      reader_(reader),
      clock_(transport.self()),
      name_(host_name()),
      is_in_whole_tree_(options.job.expected_nodes() <= static_cast<unsigned>(transport.size())),
      is_only_agent_(is_in_whole_tree_ && transport.size() == 1),
      shard_id_(is_in_whole_tree_ ? transport.self() : id_of_text(name_) >> 32U) {}

void NodeHost::fill_ticks(Window& window, unsigned level) {
  fill_window_ticks(window, level);
}

void NodeHost::instruct_ranks(const ClockFit& clock, unsigned level, Nanos from) {
  reader_.publish(clock_.to_job_clock(clock), level, ticks::first_after(from, 0));
}

std::span<const Observation> NodeHost::read_ranks(bool want_detail) {
  if (rusage usage{};
      getrusage(RUSAGE_SELF, &usage) == 0 && usage.ru_maxrss / 1024 >= options_.memory_limit_mb) {
    reader_.shed_detail();
  }
  reader_.discover();
  reader_.read(want_detail);
  return reader_.observations();
}

void NodeHost::checkpoint(Profile& shard, bool is_last) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  Node& node = *shard.add_nodes();
  node.set_host(name_);
  node.set_agent(shard_id_);
  node.set_ranks(shard.totals().ranks());
  node.set_updated_ns(shard.totals().oldest_update_ns());
  node.set_agent_cpu_seconds(static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  node.set_agent_peak_bytes(static_cast<std::uint64_t>(usage.ru_maxrss) * 1024);
  if (!(is_last && is_only_agent_)) {
    try_saving([&] { save_shard(options_.output, shard_id_, shard); });
  }
}

bool NodeHost::review(const Profile& live) {
  if (!is_in_whole_tree_) {
    return false;
  }
  const std::optional<Finding> deadlock = find_deadlock(live);
  const bool is_news = deadlock && !has_told_deadlock_;
  if (is_news || local_time() - live_saved_at_ >= kLiveSavePeriod) {
    live_saved_at_ = local_time();
    try_saving([&] { save_live(options_.output, live); });
  }
  if (is_news) {
    has_told_deadlock_ = true;
    print_for_user(lines_of(*deadlock));
    if (options_.kill_on_deadlock) {
      try_saving([&] { replace_file(options_.output / "killed-on-deadlock", ""); });
    }
  }
  if (!has_told_deadlock_ && !has_told_stall_) {
    if (const std::optional<Finding> stall = find_long_stall(live)) {
      has_told_stall_ = true;
      print_for_user(lines_of(*stall));
    }
  }
  return deadlock && options_.kill_on_deadlock;
}

void NodeHost::conclude(const Profile& result) {
  if (!is_in_whole_tree_ || result.totals().ranks() == 0) {
    return;
  }
  try_saving([&] {
    save_final(options_.output, result);
    if (result.totals().ranks() >= result.totals().world_size()) {
      remove_checkpoints(options_.output);
    }
  });
}

void NodeHost::try_saving(const std::function<void()>& save) {
  try {
    save();
  } catch (const std::runtime_error& error) {
    // One line for the whole job will do, however many nodes and files fail alike.
    if (!std::exchange(has_failed_to_save_, true)) {
      if (shard_id_ == 0) {
        print_for_user(fmt::format("The profile could not be saved: {}.", error.what()));
      }
      std::fprintf(stderr, "%s: %s\n", name_.c_str(), error.what());
    }
  }
}

}  // namespace laggard
