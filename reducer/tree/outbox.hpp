#pragma once

#include <cstdint>
#include <map>

#include "reducer/tree/messages.pb.h"
#include "reducer/tree/transport.hpp"

namespace laggard {

/// Gathers all that is to be said to an agent into one message.
class Outbox {
 public:
  explicit Outbox(Transport& transport) : transport_(transport) {}

  wire::Envelope& to(AgentId agent) { return envelopes_[agent]; }

  wire::Exchange& exchange_with(AgentId agent, std::uint64_t window) {
    if (to(agent).has_exchange() && to(agent).exchange().window() != window) {
      send_to(agent);
    }
    wire::Exchange& exchange = *to(agent).mutable_exchange();
    exchange.set_window(window);
    return exchange;
  }

  /// False if that agent is not taking messages, and this one was dropped.
  bool send_to(AgentId agent) {
    const auto envelope = envelopes_.extract(agent);
    return envelope.empty() || transport_.send(agent, envelope.mapped().SerializeAsString());
  }

  void send_all() {
    while (!envelopes_.empty()) {
      send_to(envelopes_.begin()->first);
    }
  }

 private:
  Transport& transport_;
  std::map<AgentId, wire::Envelope> envelopes_;
};

}  // namespace laggard
