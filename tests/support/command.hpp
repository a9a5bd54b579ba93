#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/files.hpp"

namespace laggard::test {

using Words = std::vector<std::string>;

Words join(std::initializer_list<Words> parts);

/// Deadlines only end tests that have already failed, so they suit a heavily loaded machine.
inline constexpr std::chrono::seconds kDeadline{120};

struct CommandOptions {
  std::map<std::string, std::string> environment{};  ///< added to the test's own
  std::string input{};
  std::filesystem::path directory{};  ///< by default a temporary one
  std::chrono::seconds deadline = kDeadline;
};

struct Outcome {
  int status = 0;  ///< as a shell gives it: 128 + N after signal N
  bool timed_out = false;
  std::string out;
  std::string err;
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

/// A command in a process group of its own, which is ended on destruction.
class BackgroundCommand {
 public:
  explicit BackgroundCommand(const Words& words, const CommandOptions& options = {});
  BackgroundCommand(const BackgroundCommand&) = delete;
  BackgroundCommand& operator=(const BackgroundCommand&) = delete;
  ~BackgroundCommand();

  [[nodiscard]] pid_t pid() const { return pid_; }
  bool is_running();
  void signal(int number);

  /// What it has written so far.
  [[nodiscard]] std::string out() const;
  [[nodiscard]] std::string err() const;

  /// Ends the command if its deadline passes.
  Outcome wait();

 private:
  void end();

  TemporaryFolder folder_;
  std::chrono::seconds deadline_;
  pid_t pid_ = 0;
  std::optional<int> status_;
};

Outcome run(const Words& words, const CommandOptions& options = {});

/// Polls until the condition holds; false if it never did.
bool eventually(const std::function<bool()>& condition, std::chrono::seconds deadline = kDeadline);

}  // namespace laggard::test
