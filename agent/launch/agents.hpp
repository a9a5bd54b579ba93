#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "agent/config/plan.pb.h"
#include "agent/launch/launch_line.hpp"
#include "agent/launch/placement.hpp"
#include "agent/system/process.hpp"

namespace laggard {

/// Starts a run's agents from a thread of its own, so that a slow Slurm controller holds up no
/// signal to the job, and ends them on destruction. No failure gets further than a message.
class Agents {
 public:
  /// Is asked until it answers. It may choose another folder for the plan.
  using Locate = std::function<std::optional<Placement>(Plan&)>;

  /// `plan` is this object's to change until it is destroyed.
  Agents(Plan& plan, LaunchLine line, Environment environment, Locate locate,
         std::chrono::milliseconds longest_pause);
  Agents(const Agents&) = delete;
  Agents& operator=(const Agents&) = delete;
  ~Agents();

 private:
  void supervise(const std::stop_token& job_end);
  void start(const Placement& placement, bool use_mpi);
  bool fails_to_start(const std::stop_token& job_end);
  void stop();

  Plan& plan_;
  LaunchLine line_;
  Environment environment_;
  Locate locate_;
  std::chrono::milliseconds longest_pause_;

  Descriptor input_;
  std::unique_ptr<Helper> process_;
  std::jthread thread_;
};

}  // namespace laggard
