#include "agent/launch/agents.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <unistd.h>

#include <condition_variable>
#include <csignal>
#include <mutex>
#include <utility>

#include "agent/config/plan.hpp"
#include "agent/launch/agent_command.hpp"
#include "exporters/store/store.hpp"

namespace laggard {
namespace {

using namespace std::chrono_literals;

constexpr auto kSavingTime = 10s;
constexpr auto kEndingGrace = 2s;

std::filesystem::path log_of(const Plan& plan) {
  return std::filesystem::path(plan.output()) / "agents.log";
}

void say(const Descriptor& input, char word) {
  send(input.get(), &word, 1, MSG_NOSIGNAL);
}

// False if the job has ended.
bool pause(const std::stop_token& job_end, std::chrono::milliseconds time) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  return !std::condition_variable_any().wait_for(lock, job_end, time,
                                                 [&] { return job_end.stop_requested(); });
}

}  // namespace

Agents::Agents(Plan& plan, LaunchLine line, Environment environment, Locate locate,
               std::chrono::milliseconds longest_pause)
    : plan_(plan),
      line_(std::move(line)),
      environment_(std::move(environment)),
      locate_(std::move(locate)),
      longest_pause_(longest_pause),
      thread_([this](const std::stop_token& job_end) {
        try {
          supervise(job_end);
        } catch (const std::exception& error) {
          tell(fmt::format("cannot start the agents: {}", error.what()));
        }
      }) {}

Agents::~Agents() {
  thread_.request_stop();
  thread_.join();
  if (process_) {
    stop();
  }
}

void Agents::supervise(const std::stop_token& job_end) {
  std::optional<Placement> placement;
  for (auto time = 10ms; !(placement = locate_(plan_));) {
    if (!pause(job_end, time)) {
      return;
    }
    time = std::min(time * 5 / 4, longest_pause_);
  }
  Job& job = *plan_.mutable_job();
  job.set_expected_nodes(placement->count_nodes());
  if (placement->slurm && !placement->slurm->step.empty()) {
    plan_.set_slurm_job(placement->slurm->job);
    job.set_id(placement->slurm->job + "." + placement->slurm->step);
  }

  const bool needs_mpi = placement->count_nodes() > 1;
  start(*placement, needs_mpi);
  if (needs_mpi && fails_to_start(job_end)) {
    tell(fmt::format("the agents' MPI did not start (see {}), so each node is profiled by itself",
                     log_of(plan_).string()));
    start(*placement, false);
  }
}

void Agents::start(const Placement& placement, bool use_mpi) {
  const Command command = agent_command(plan_, placement, line_, environment_, use_mpi);
  const Descriptor log(
      open(log_of(plan_).c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600),
      log_of(plan_));
  SocketPair sockets = make_socket_pair();
  input_ = std::move(sockets.near);
  say(input_, kHello);
  process_ = std::make_unique<Helper>(
      command.words, command.environment,
      Streams{.in = sockets.far.get(), .out = STDERR_FILENO, .err = log.get()});
}

bool Agents::fails_to_start(const std::stop_token& job_end) {
  while (pause(job_end, 250ms) && !has_result(plan_.output())) {
    if (process_->wait_for(0ms)) {
      return !has_result(plan_.output());
    }
  }
  return false;
}

void Agents::stop() {
  say(input_, kGoodbye);
  shutdown(input_.get(), SHUT_WR);
  process_->signal(SIGCONT);
  if (!process_->wait_for(kSavingTime)) {
    tell("some agents did not end in time, so the report may lack the last seconds");
    process_->signal(SIGTERM);
    process_->wait_for(kEndingGrace);
  }
  std::error_code ignored;
  if (file_size(log_of(plan_), ignored) == 0) {
    remove(log_of(plan_), ignored);
  }
}

}  // namespace laggard
