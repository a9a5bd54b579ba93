#pragma once

// The operations that are under way between calls, by their handle.

#include "sampler/runtime/call.hpp"

namespace laggard::runtime {

using segment::Request;
using segment::RequestTable;

Request& claim_request(std::uint64_t handle);
Request* search_for_request(std::uint64_t handle, Cycles enter);
[[gnu::cold]] void remove_spilled_request(std::uint64_t handle, const Request& request);

inline Request& add_request(const Call& call, std::uint64_t handle, Request::Kind kind,
                            const Operation& operation) {
  RequestTable& table = this_rank.segment->requests;
  const std::size_t home = RequestTable::home_of(handle);
  Request* request = &table.requests[home];
  Cycles posted = call.enter();
  if (table.handles[home] == 0 && !this_rank.is_concurrent) [[likely]] {
    table.handles[home] = handle;
  } else {
    request = &claim_request(handle);
    posted = this_rank.is_concurrent ? read_cycles() : posted;
  }
  request->operation = operation;
  request->site = call.site();
  request->kind = kind;
  request->is_active = kind < Request::Kind::persistent_send;
  request->posted = posted;
  return *request;
}

/// The request that `handle` stood for when `call` began, or null.
inline Request* find_request(const Call& call, std::uint64_t handle) {
  if (!this_rank.is_concurrent) [[likely]] {
    RequestTable& table = this_rank.segment->requests;
    if (const std::size_t place = table.find(handle); place != RequestTable::kNowhere) [[likely]] {
      return &table.requests[place];
    }
  }
  return search_for_request(handle, call.enter());
}

inline void remove_request(std::uint64_t handle, Request& request) {
  RequestTable& table = this_rank.segment->requests;
  const std::size_t place = (reinterpret_cast<std::uintptr_t>(&request) -
                             reinterpret_cast<std::uintptr_t>(table.requests.data())) /
                            sizeof(Request);
  if (place >= RequestTable::kPlaces) [[unlikely]] {
    remove_spilled_request(handle, request);
    return;
  }
  request.posted = segment::kForever;  // The place's next user is not found before it is filled.
  publish(table.handles[place], 0);
}

}  // namespace laggard::runtime
