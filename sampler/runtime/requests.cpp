#include "sampler/runtime/requests.hpp"

#include <unordered_map>

namespace laggard::runtime {
namespace {

/// The requests that found no place in the table, and that the agent therefore cannot see.
std::unordered_multimap<std::uint64_t, Request>& spilled_requests() {
  static auto& requests = *new std::unordered_multimap<std::uint64_t, Request>;
  return requests;
}

std::atomic<std::size_t> spilled_count = 0;

/// The library may give a handle to another thread before the call that completed it has returned.
/// Of the requests with one handle, a call means the newest that was posted before it began.
class NewestRequest {
 public:
  explicit NewestRequest(Cycles enter) : enter_(enter) {}

  void consider(Request& request) {
    const Cycles posted = peek(request.posted);
    if (posted <= enter_ && posted > posted_) {
      request_ = &request;
      posted_ = posted;
    }
  }
  [[nodiscard]] Request* request() const { return request_; }

 private:
  Cycles enter_;
  Cycles posted_ = 0;
  Request* request_ = nullptr;
};

}  // namespace

Request& claim_request(std::uint64_t handle) {
  RequestTable& table = this_rank.segment->requests;
  const std::size_t home = RequestTable::home_of(handle);
  for (std::size_t place = home; place < home + RequestTable::kReach; ++place) {
    std::uint64_t found = peek(table.handles[place]);
    if (found != 0) {
      continue;
    }
    if (!this_rank.is_concurrent) {
      table.handles[place] = handle;
      return table.requests[place];
    }
    if (std::atomic_ref(table.handles[place]).compare_exchange_strong(found, handle)) {
      return table.requests[place];
    }
  }
  note_trouble(segment::Trouble::too_many_requests);
  const ConcurrentLock lock;
  ++spilled_count;
  return spilled_requests().emplace(handle, Request{})->second;
}

Request* search_for_request(std::uint64_t handle, Cycles enter) {
  RequestTable& table = this_rank.segment->requests;
  const std::size_t home = RequestTable::home_of(handle);
  NewestRequest newest(enter);
  for (std::size_t place = home; place < home + RequestTable::kReach; ++place) {
    if (peek(table.handles[place]) == handle) {
      newest.consider(table.requests[place]);
    }
  }
  if (spilled_count > 0) {
    const ConcurrentLock lock;
    for (auto [entry, end] = spilled_requests().equal_range(handle); entry != end; ++entry) {
      newest.consider(entry->second);
    }
  }
  return newest.request();
}

void remove_spilled_request(std::uint64_t handle, const Request& request) {
  const ConcurrentLock lock;
  for (auto [entry, end] = spilled_requests().equal_range(handle); entry != end; ++entry) {
    if (&entry->second == &request) {
      spilled_requests().erase(entry);
      --spilled_count;
      return;
    }
  }
}

}  // namespace laggard::runtime
