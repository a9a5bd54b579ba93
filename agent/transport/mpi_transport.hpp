#pragma once

#include <mpi.h>

#include <chrono>
#include <deque>
#include <map>
#include <string>

#include "reducer/tree/transport.hpp"

namespace laggard {

/// Non-blocking messages in the agents' own MPI_COMM_WORLD. MPI must be initialised.
class MpiTransport final : public Transport {
 public:
  MpiTransport();
  ~MpiTransport() override;

  [[nodiscard]] AgentId self() const override { return self_; }
  [[nodiscard]] int size() const override { return size_; }
  bool send(AgentId to, std::string bytes) override;
  std::optional<Message> receive() override;
  [[nodiscard]] bool is_busy() const override;

 private:
  struct Transfer {
    std::string bytes;
    MPI_Request request = MPI_REQUEST_NULL;
    std::chrono::steady_clock::time_point started = std::chrono::steady_clock::now();
  };
  using Queues = std::map<AgentId, std::deque<Transfer>>;

  static bool is_done(Transfer& transfer);
  void forget_sent();
  void accept_arrivals();
  std::optional<Message> take_received();

  AgentId self_ = 0;
  int size_ = 1;
  Queues sending_;
  Queues receiving_;
};

}  // namespace laggard
