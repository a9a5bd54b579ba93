#include "agent/system/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>
#include <thread>

#include "exporters/common/files.hpp"

namespace laggard {
namespace {

std::vector<char*> pointers_to(const Words& words) {
  std::vector<char*> pointers;
  for (const std::string& word : words) {
    pointers.push_back(const_cast<char*>(word.c_str()));
  }
  pointers.push_back(nullptr);
  return pointers;
}

Words entries_of(const Environment& environment) {
  Words entries;
  for (const auto& [name, value] : environment) {
    entries.push_back(fmt::format("{}={}", name, value));
  }
  return entries;
}

}  // namespace

Descriptor::Descriptor(int number, const std::string& what) : number_(number) {
  if (number < 0) {
    throw std::system_error(errno, std::generic_category(), what);
  }
}

Descriptor::~Descriptor() {
  if (number_ >= 0) {
    close(number_);
  }
}

SocketPair make_socket_pair() {
  std::array ends{-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  return {{ends[0], "socketpair"}, {ends[1], "socketpair"}};
}

std::vector<int> open_descriptors() {
  std::vector<int> numbers;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    if (const int number = std::stoi(entry.path().filename()); number > STDERR_FILENO) {
      numbers.push_back(number);
    }
  }
  return numbers;
}

void execute(const Words& command, const Environment& environment) {
  const Words entries = entries_of(environment);
  execvpe(command.front().c_str(), pointers_to(command).data(), pointers_to(entries).data());
  const int error = errno;
  tell(fmt::format("cannot run {}: {}", command.front(), std::strerror(error)));
  _exit(error == ENOENT ? 127 : 126);
}

Helper::Helper(const Words& command, const Environment& environment, const Streams& streams) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int target = 0; const int source : {streams.in, streams.out, streams.err}) {
    if (source < 0) {
      posix_spawn_file_actions_addopen(&actions, target, "/dev/null", O_RDWR, 0);
    } else {
      posix_spawn_file_actions_adddup2(&actions, source, target);
    }
    ++target;
  }
  for (const int number : open_descriptors()) {
    posix_spawn_file_actions_addclose(&actions, number);
  }

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);

  const Words entries = entries_of(environment);
  const int error = posix_spawnp(&pid_, command.front().c_str(), &actions, &attributes,
                                 pointers_to(command).data(), pointers_to(entries).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw std::system_error(error, std::generic_category(), command.front());
  }
}

Helper::~Helper() {
  if (!status_) {
    kill(-pid_, SIGKILL);
    wait_for(std::chrono::seconds(1));
  }
}

bool Helper::wait_for(std::chrono::milliseconds time) {
  const auto end = std::chrono::steady_clock::now() + time;
  for (int status = 0; !status_;) {
    if (waitpid(pid_, &status, WNOHANG) == pid_) {
      status_ = status;
    } else if (std::chrono::steady_clock::now() >= end) {
      return false;
    } else {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  }
  return true;
}

void Helper::signal(int number) {
  if (!status_) {
    kill(pid_, number);
  }
}

std::optional<std::string> capture(const Words& command, const Environment& environment,
                                   std::chrono::seconds time) {
  try {
    const Descriptor output(memfd_create("output", MFD_CLOEXEC), "memfd_create");
    Helper helper(command, environment, {.out = output.get(), .err = output.get()});
    if (helper.wait_for(time) && helper.has_succeeded()) {
      return read_file(fmt::format("/proc/self/fd/{}", output.get()));
    }
  } catch (const std::system_error&) {
    // A program that is not installed has not succeeded either.
  }
  return std::nullopt;
}

}  // namespace laggard
