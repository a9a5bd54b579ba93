#include "agent/transport/mpi_transport.hpp"

#include <algorithm>
#include <climits>
#include <utility>

namespace laggard {
namespace {

constexpr int kTag = 1;

// What may wait for an agent that is stopped or dead.
constexpr std::size_t kMaxWaitingMessages = 64;
constexpr std::size_t kMaxWaitingBytes = std::size_t{4} << 20U;

// A transfer that has taken this long is not worth staying awake for.
constexpr std::chrono::milliseconds kPatience{200};

}  // namespace

MpiTransport::MpiTransport() {
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_rank(MPI_COMM_WORLD, &self_);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
}

// MPI may still use the buffers of unfinished transfers, so they are never freed.
MpiTransport::~MpiTransport() {
  // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): the agent is ending anyway
  static auto& abandoned = *new std::deque<Queues>;
  abandoned.push_back(std::move(sending_));
  abandoned.push_back(std::move(receiving_));
}

bool MpiTransport::send(AgentId to, std::string bytes) {
  std::deque<Transfer>& queue = sending_[to];
  std::size_t waiting_bytes = 0;
  for (const Transfer& transfer : queue) {
    waiting_bytes += transfer.bytes.size();
  }
  if (queue.size() >= kMaxWaitingMessages || waiting_bytes > kMaxWaitingBytes ||
      bytes.size() > INT_MAX) {
    return false;
  }
  Transfer& transfer = queue.emplace_back();
  transfer.bytes = std::move(bytes);
  if (MPI_Isend(transfer.bytes.data(), static_cast<int>(transfer.bytes.size()), MPI_BYTE, to, kTag,
                MPI_COMM_WORLD, &transfer.request) != MPI_SUCCESS) {
    queue.pop_back();
    return false;
  }
  return true;
}

std::optional<Transport::Message> MpiTransport::receive() {
  if (auto message = take_received()) {
    return message;
  }
  forget_sent();
  accept_arrivals();
  return take_received();
}

bool MpiTransport::is_busy() const {
  const auto since = std::chrono::steady_clock::now() - kPatience;
  const auto is_moving = [since](const auto& entry) {
    return !entry.second.empty() && entry.second.front().started > since;
  };
  return std::ranges::any_of(sending_, is_moving) || std::ranges::any_of(receiving_, is_moving);
}

bool MpiTransport::is_done(Transfer& transfer) {
  int done = 0;
  if (MPI_Test(&transfer.request, &done, MPI_STATUS_IGNORE) != MPI_SUCCESS) {
    transfer.bytes.clear();
    return true;
  }
  return done != 0;
}

void MpiTransport::forget_sent() {
  for (auto& [agent, queue] : sending_) {
    while (!queue.empty() && is_done(queue.front())) {
      queue.pop_front();
    }
  }
  std::erase_if(sending_, [](const auto& entry) { return entry.second.empty(); });
}

void MpiTransport::accept_arrivals() {
  // A probe looks before it reads the network, so one miss proves nothing.
  for (int misses = 0; misses < 2;) {
    int found = 0;
    MPI_Status status;
    if (MPI_Iprobe(MPI_ANY_SOURCE, kTag, MPI_COMM_WORLD, &found, &status) != MPI_SUCCESS ||
        found == 0) {
      ++misses;
      continue;
    }
    int length = 0;
    MPI_Get_count(&status, MPI_BYTE, &length);
    Transfer& transfer = receiving_[status.MPI_SOURCE].emplace_back();
    transfer.bytes.resize(length);
    MPI_Irecv(transfer.bytes.data(), length, MPI_BYTE, status.MPI_SOURCE, kTag, MPI_COMM_WORLD,
              &transfer.request);
    misses = 1;
  }
}

std::optional<Transport::Message> MpiTransport::take_received() {
  for (auto entry = receiving_.begin(); entry != receiving_.end(); ++entry) {
    auto& [agent, queue] = *entry;
    if (is_done(queue.front())) {
      Message message{agent, std::move(queue.front().bytes)};
      queue.pop_front();
      if (queue.empty()) {
        receiving_.erase(entry);
      }
      return message;
    }
  }
  return std::nullopt;
}

}  // namespace laggard
