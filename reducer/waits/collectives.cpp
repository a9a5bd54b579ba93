#include "reducer/waits/collectives.hpp"

#include <utility>

namespace laggard {

Collectives::Collectives(const Network& network, const NodeRecords& records, const Window& window,
                         std::set<AgentId> awaited_children)
    : network_(network), window_(window.number), awaited_children_(std::move(awaited_children)) {
  if (window.ticks.empty()) {
    return;
  }
  for (const auto& [channel, local] : records.groups()) {
    Group& group = groups_[channel];
    group.progress = progress_of(local, window);
    group.is_settled = group.progress.is_complete();
  }
}

void Collectives::receive(AgentId from, const wire::Exchange& exchange) {
  for (const wire::GroupProgress& message : exchange.progress_up()) {
    traffic_ += message.tick_indexes_size();
    Group& group = groups_[message.channel()];
    if (group.is_settled || has_gone_up_) {
      continue;
    }
    group.children.push_back(from);
    merge_progress(group.progress, decode_progress(message), window_);
    if (group.progress.is_complete()) {
      settle(message.channel(), group);
    }
  }
  if (exchange.has_progress_up()) {
    awaited_children_.erase(from);
  }
  for (const wire::GroupProgress& message : exchange.progress_down()) {
    traffic_ += message.tick_indexes_size();
    Group& group = groups_[message.channel()];
    group.progress = decode_progress(message);
    settle(message.channel(), group);
  }
}

void Collectives::advance(bool is_overdue) {
  if (has_gone_up_ || !(awaited_children_.empty() || is_overdue)) {
    return;
  }
  has_gone_up_ = true;
  const AgentId parent = network_.shape.parent();
  if (parent != kNoAgent) {
    exchange_with(parent).set_has_progress_up(true);
  }
  for (auto& [channel, group] : groups_) {
    if (group.is_settled) {
      continue;
    }
    if (parent == kNoAgent) {
      settle(channel, group);
    } else {
      *exchange_with(parent).add_progress_up() = encode_progress(channel, group.progress);
    }
  }
}

const Progress* Collectives::find(ChannelId channel) const {
  static const Progress unknown{0, 0, true, {}};
  const auto entry = groups_.find(channel);
  if (entry == groups_.end()) {
    return &unknown;
  }
  return entry->second.is_settled ? &entry->second.progress : nullptr;
}

void Collectives::settle(ChannelId channel, Group& group) {
  group.is_settled = true;
  if (group.children.empty()) {
    return;
  }
  const wire::GroupProgress message = encode_progress(channel, group.progress);
  for (const AgentId child : group.children) {
    *exchange_with(child).add_progress_down() = message;
  }
}

wire::Exchange& Collectives::exchange_with(AgentId agent) {
  return network_.outbox.exchange_with(agent, window_);
}

}  // namespace laggard
