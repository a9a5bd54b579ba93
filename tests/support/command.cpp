#include "tests/support/command.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ostream>
#include <system_error>
#include <thread>

namespace laggard::test {
namespace {

using namespace std::chrono_literals;

void redirect(int descriptor, const std::filesystem::path& path, int flags) {
  const int opened = open(path.c_str(), flags | O_CLOEXEC, 0600);
  dup2(opened, descriptor);
}

[[noreturn]] void become(Words words, const CommandOptions& options,
                         const TemporaryFolder& folder) {
  setpgid(0, 0);
  // A shell that starts the tests in the background has them ignore these.
  std::signal(SIGINT, SIG_DFL);
  std::signal(SIGQUIT, SIG_DFL);
  redirect(STDIN_FILENO, folder / "in", O_RDONLY);
  redirect(STDOUT_FILENO, folder / "out", O_WRONLY | O_CREAT | O_APPEND);
  redirect(STDERR_FILENO, folder / "err", O_WRONLY | O_CREAT | O_APPEND);
  // Two mpiruns that start at once would race for one session folder.
  setenv("OMPI_MCA_orte_tmpdir_base", folder.path().c_str(), 1);
  for (const auto& [name, value] : options.environment) {
    setenv(name.c_str(), value.c_str(), 1);
  }
  std::vector<char*> arguments;
  for (std::string& word : words) {
    arguments.push_back(word.data());
  }
  arguments.push_back(nullptr);
  if (chdir((options.directory.empty() ? folder.path() : options.directory).c_str()) == 0) {
    execvp(arguments[0], arguments.data());
  }
  std::perror(arguments[0]);
  _exit(127);
}

}  // namespace

Words join(std::initializer_list<Words> parts) {
  Words all;
  for (const Words& part : parts) {
    all.insert(all.end(), part.begin(), part.end());
  }
  return all;
}

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "status " << outcome.status << (outcome.timed_out ? " (timed out)" : "")
                << "\n--- standard output\n"
                << outcome.out << "--- standard error\n"
                << outcome.err;
}

BackgroundCommand::BackgroundCommand(const Words& words, const CommandOptions& options)
    : deadline_(options.deadline) {
  write_file(folder_ / "in", options.input);
  pid_ = fork();
  if (pid_ < 0) {
    throw std::system_error(errno, std::generic_category(), "fork");
  }
  if (pid_ == 0) {
    become(words, options, folder_);
  }
  setpgid(pid_, pid_);
}

BackgroundCommand::~BackgroundCommand() {
  end();
}

bool BackgroundCommand::is_running() {
  int status = 0;
  if (!status_ && waitpid(pid_, &status, WNOHANG) == pid_) {
    status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  }
  return !status_;
}

void BackgroundCommand::signal(int number) {
  if (is_running()) {
    kill(pid_, number);
  }
}

std::string BackgroundCommand::out() const {
  return read_file(folder_ / "out");
}

std::string BackgroundCommand::err() const {
  return read_file(folder_ / "err");
}

Outcome BackgroundCommand::wait() {
  const bool timed_out = !eventually([this] { return !is_running(); }, deadline_);
  end();
  return {.status = status_.value_or(-1), .timed_out = timed_out, .out = out(), .err = err()};
}

void BackgroundCommand::end() {
  // SIGTERM comes first, so that a launcher takes its ranks with it.
  for (const int number : {SIGTERM, SIGKILL}) {
    if (is_running()) {
      kill(-pid_, number);
      eventually([this] { return !is_running(); }, 15s);
    }
  }
}

Outcome run(const Words& words, const CommandOptions& options) {
  return BackgroundCommand(words, options).wait();
}

bool eventually(const std::function<bool()>& condition, std::chrono::seconds deadline) {
  const auto end = std::chrono::steady_clock::now() + deadline;
  for (auto pause = 1ms; !condition(); pause = std::min(2 * pause, 50ms)) {
    if (std::chrono::steady_clock::now() > end) {
      return false;
    }
    std::this_thread::sleep_for(pause);
  }
  return true;
}

}  // namespace laggard::test
