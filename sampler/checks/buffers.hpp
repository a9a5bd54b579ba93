#pragma once

// The non-blocking sends and receives in flight, and the memory that they own. The caller holds the
// tables' lock.

#include <cstdint>
#include <optional>
#include <string>

#include "sampler/checks/datatypes.hpp"
#include "sampler/checks/order_log.hpp"

namespace laggard::checks::inline LAGGARD_FLAVOUR {

/// One direction of a point-to-point call.
struct Transfer {
  const char* call = "";
  std::uint64_t caller = 0;
  bool is_send = false;
  Bytes bytes;
  std::uint64_t communicator = 0;
  int partner = -1;  ///< in MPI_COMM_WORLD; negative for a wildcard
  int tag = 0;
  std::string element;
  int step = kNoStep;  ///< its post in the order log, if a wait for it could block
};

/// Reports a call that would write to memory in flight, or read memory that is being received into.
void check_overlap(const Call& call, const Bytes& bytes, bool is_written);

void begin_transfer(const MPI_Request* request, const Transfer& transfer);

/// Reports a send buffer that has changed. `place` is where the program kept the request.
std::optional<Transfer> end_transfer(MPI_Request request, const MPI_Request* place);

void forget_transfers(MPI_Request request);

}  // namespace laggard::checks::inline LAGGARD_FLAVOUR
