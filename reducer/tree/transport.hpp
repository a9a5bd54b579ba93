#pragma once

#include <optional>
#include <string>

namespace laggard {

using AgentId = int;

/// Carries messages between agents, in order between any two. No call ever blocks.
class Transport {
 public:
  struct Message {
    AgentId from = 0;
    std::string bytes;
  };

  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  [[nodiscard]] virtual AgentId self() const = 0;
  [[nodiscard]] virtual int size() const = 0;

  /// False if too much already waits for that agent, in which case nothing is sent.
  virtual bool send(AgentId to, std::string bytes) = 0;
  virtual std::optional<Message> receive() = 0;

  /// Whether a transfer is under way, and needs more calls of `receive` to move on.
  [[nodiscard]] virtual bool is_busy() const = 0;
};

/// The transport of an agent that has no MPI world.
class LoneTransport final : public Transport {
 public:
  [[nodiscard]] AgentId self() const override { return 0; }
  [[nodiscard]] int size() const override { return 1; }
  bool send(AgentId /*to*/, std::string /*bytes*/) override { return false; }
  std::optional<Message> receive() override { return std::nullopt; }
  [[nodiscard]] bool is_busy() const override { return false; }
};

}  // namespace laggard
