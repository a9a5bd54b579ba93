#include "sampler/checks/buffers.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <map>
#include <string_view>

#include "sampler/checks/reports.hpp"

namespace laggard::checks::inline LAGGARD_FLAVOUR {
namespace {

constexpr std::size_t kMaxInFlight = 2048;
constexpr std::size_t kMaxHashedBytes = 1U << 20U;

struct InFlight {
  Transfer transfer;
  const MPI_Request* place;
  std::optional<std::size_t> hash;
};

/// Sends that complete at once all get the same handle.
using Flights = std::multimap<MPI_Request, InFlight>;

/// The kernel does the reading, because the memory may be a GPU's, or may have been unmapped.
std::optional<std::size_t> hash_of_memory(const Bytes& bytes) {
  std::string copy(std::min(bytes.end - bytes.begin, kMaxHashedBytes), '\0');
  const iovec target{copy.data(), copy.size()};
  const iovec source{reinterpret_cast<void*>(bytes.begin), copy.size()};
  if (process_vm_readv(getpid(), &target, 1, &source, 1, 0) != std::ssize(copy)) {
    return std::nullopt;
  }
  return std::hash<std::string>{}(copy);
}

}  // namespace

void check_overlap(const Call& call, const Bytes& bytes, bool is_written) {
  for (const auto& [request, flight] : lasting<Flights>()) {
    if ((is_written || !flight.transfer.is_send) && bytes.overlaps(flight.transfer.bytes)) {
      report(Fault::overlapping_buffers, call.name, call.caller,
             std::string("it overlaps the buffer of an unfinished ") + flight.transfer.call);
      return;
    }
  }
}

void begin_transfer(const MPI_Request* request, const Transfer& transfer) {
  if (auto& flights = lasting<Flights>(); flights.size() < kMaxInFlight) {
    flights.emplace(*request,
                    InFlight{transfer, request,
                             transfer.is_send ? hash_of_memory(transfer.bytes) : std::nullopt});
  }
}

std::optional<Transfer> end_transfer(MPI_Request request, const MPI_Request* place) {
  auto& flights = lasting<Flights>();
  const auto [first, last] = flights.equal_range(request);
  if (first == last) {
    return std::nullopt;
  }
  const auto is_here = [&](const auto& entry) { return entry.second.place == place; };
  const bool is_alone = std::next(first) == last;
  if (!is_alone && std::count_if(first, last, is_here) != 1) {
    forget_transfers(request);
    close_order_log();
    return std::nullopt;
  }
  const InFlight flight =
      std::move(flights.extract(is_alone ? first : std::find_if(first, last, is_here)).mapped());
  if (flight.hash && hash_of_memory(flight.transfer.bytes).value_or(*flight.hash) != *flight.hash) {
    report(Fault::buffer_changed, flight.transfer.call, flight.transfer.caller);
  }
  return flight.transfer;
}

void forget_transfers(MPI_Request request) {
  lasting<Flights>().erase(request);
}

}  // namespace laggard::checks::inline LAGGARD_FLAVOUR
