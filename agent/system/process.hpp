#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "agent/system/environment.hpp"

namespace laggard {

class Descriptor {
 public:
  Descriptor() = default;
  /// Takes the result of a call that opens something, and throws if that failed.
  Descriptor(int number, const std::string& what);
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }

 private:
  int number_ = -1;
};

struct SocketPair {
  Descriptor near;
  Descriptor far;
};

SocketPair make_socket_pair();

/// Those beyond the three standard ones.
std::vector<int> open_descriptors();

/// Replaces this process, or exits as a shell does when that fails.
[[noreturn]] void execute(const Words& command, const Environment& environment);

/// Descriptors for a helper's standard streams; negative for /dev/null.
struct Streams {
  int in = -1;
  int out = -1;
  int err = -1;
};

/// A process of Laggard's own. It shares no session and no descriptor with the job, so it takes
/// neither the job's input nor its Ctrl-C. It is killed on destruction.
class Helper {
 public:
  Helper(const Words& command, const Environment& environment, const Streams& streams);
  Helper(const Helper&) = delete;
  Helper& operator=(const Helper&) = delete;
  ~Helper();

  /// Whether it ended in that time.
  bool wait_for(std::chrono::milliseconds time);
  [[nodiscard]] bool has_succeeded() const { return status_ == 0; }
  void signal(int number);

 private:
  pid_t pid_ = 0;
  std::optional<int> status_;
};

/// What a command wrote to both its streams, if it succeeded in time.
std::optional<std::string> capture(const Words& command, const Environment& environment,
                                   std::chrono::seconds time = std::chrono::seconds(5));

}  // namespace laggard
