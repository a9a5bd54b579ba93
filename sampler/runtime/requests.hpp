#pragma once

// The operations that are under way between calls, by their handle.

#include "sampler/runtime/call.hpp"

namespace laggard::runtime {

using segment::Request;
using segment::RequestTable;

std::size_t claim_request_place(std::uint64_t handle);
std::size_t find_request_concurrently(std::uint64_t handle, Cycles enter);

/// Null if the table has no room.
inline Request* add_request(const Call& call, std::uint64_t handle, Request::Kind kind,
                            const Operation& operation) {
  RequestTable& table = this_rank.segment->requests;
  std::size_t place = RequestTable::home_of(handle);
  Cycles posted = call.enter();
  if (table.handles[place] == 0 && !this_rank.is_concurrent) [[likely]] {
    table.handles[place] = handle;
  } else {
    place = claim_request_place(handle);
    if (place == RequestTable::kNowhere) {
      return nullptr;
    }
    posted = this_rank.is_concurrent ? read_cycles() : posted;
  }
  Request& request = table.requests[place];
  request.operation = operation;
  request.site = call.site();
  request.kind = kind;
  request.is_active = kind < Request::Kind::persistent_send;
  request.posted = posted;
  return &request;
}

/// The request that `handle` stood for when `call` began, or null.
inline Request* find_request(const Call& call, std::uint64_t handle) {
  RequestTable& table = this_rank.segment->requests;
  const std::size_t place = this_rank.is_concurrent
                                ? find_request_concurrently(handle, call.enter())
                                : table.find(handle);
  return place == RequestTable::kNowhere ? nullptr : &table.requests[place];
}

inline void remove_request(Request& request) {
  RequestTable& table = this_rank.segment->requests;
  request.posted = segment::kForever;  // The place's next user is not found before it is filled.
  publish(table.handles[&request - table.requests.data()], 0);
}

}  // namespace laggard::runtime
