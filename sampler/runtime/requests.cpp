#include "sampler/runtime/requests.hpp"

namespace laggard::runtime {

std::size_t claim_request_place(std::uint64_t handle) {
  RequestTable& table = this_rank.segment->requests;
  const std::size_t home = RequestTable::home_of(handle);
  for (std::size_t place = home; place < home + RequestTable::kReach; ++place) {
    std::uint64_t found = peek(table.handles[place]);
    if (found != 0) {
      continue;
    }
    if (!this_rank.is_concurrent) {
      table.handles[place] = handle;
      return place;
    }
    if (std::atomic_ref(table.handles[place]).compare_exchange_strong(found, handle)) {
      return place;
    }
  }
  note_trouble(segment::Trouble::too_many_requests);
  return RequestTable::kNowhere;
}

// The library may give a handle to another thread before the call that completed it has returned.
std::size_t find_request_concurrently(std::uint64_t handle, Cycles enter) {
  const RequestTable& table = this_rank.segment->requests;
  const std::size_t home = RequestTable::home_of(handle);
  std::size_t newest = RequestTable::kNowhere;
  Cycles newest_posted = 0;
  for (std::size_t place = home; place < home + RequestTable::kReach; ++place) {
    if (peek(table.handles[place]) != handle) {
      continue;
    }
    const Cycles posted = peek(table.requests[place].posted);
    if (posted <= enter && posted > newest_posted) {
      newest = place;
      newest_posted = posted;
    }
  }
  return newest;
}

}  // namespace laggard::runtime
