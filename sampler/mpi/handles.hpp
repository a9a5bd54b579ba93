#pragma once

// What the wrappers need to know about handles and statuses, without asking MPI on each call.

#include <array>
#include <cstdint>

#include "sampler/checks/hooks.hpp"
#include "sampler/mpi/library.hpp"
#include "sampler/runtime/channels.hpp"
#include "sampler/runtime/polls.hpp"
#include "sampler/runtime/requests.hpp"

namespace laggard::mpi::inline LAGGARD_FLAVOUR {

using namespace runtime;
using checks::to_word;

// CompleteRequests are the null request, and the shared ones of operations that completed at once.
#ifdef OPEN_MPI
struct CompleteRequests {
  MPI_Request null;
  MPI_Request empty;

  [[nodiscard]] bool holds(MPI_Request request) const {
    return (static_cast<int>(request == null) | static_cast<int>(request == empty)) != 0;
  }
};
inline CompleteRequests complete_requests;

inline void find_complete_requests() {
  complete_requests = {MPI_REQUEST_NULL,
                       static_cast<MPI_Request>(find_symbol("ompi_request_empty"))};
}

inline bool was_cancelled(const MPI_Status& status) {
  return status._cancelled != 0;
}

inline std::uint64_t bytes_in(const MPI_Status& status) {
  return status._ucount;
}
#else
struct CompleteRequests {
  [[nodiscard]] static bool holds(MPI_Request request) { return request >= 0; }
};
inline constexpr CompleteRequests complete_requests;

inline void find_complete_requests() {}

inline bool was_cancelled(const MPI_Status& status) {
  return (status.count_hi_and_cancelled & 1) != 0;
}

inline std::uint64_t bytes_in(const MPI_Status& status) {
  const std::uint64_t high = static_cast<std::uint32_t>(status.count_hi_and_cancelled) >> 1U;
  return high << 32U | static_cast<std::uint32_t>(status.count_lo);
}
#endif

inline bool is_under_way(MPI_Request request) {
  return !complete_requests.holds(request);
}

/// Each word holds a handle's low 48 bits and its size, so that no thread sees half an entry.
inline constexpr unsigned kTypeCacheBits = 10;
inline constexpr unsigned kTypeSizeBits = 16;
inline std::array<std::uint64_t, 1U << kTypeCacheBits> type_cache;

inline std::uint64_t& cached_type(MPI_Datatype type) {
  return type_cache[segment::spread(to_word(type), kTypeCacheBits)];
}

std::uint64_t look_up_type_size(MPI_Datatype type);

inline std::uint64_t bytes_of(MPI_Count count, MPI_Datatype type) {
  if (count <= 0) [[unlikely]] {
    return 0;  // The type need not be valid.
  }
  const std::uint64_t size = peek(cached_type(type)) ^ (to_word(type) << kTypeSizeBits);
  return count * (size >> kTypeSizeBits == 0 ? size : look_up_type_size(type));
}

inline void forget_type(const MPI_Datatype* type) {
  if (type != nullptr) {
    publish(cached_type(*type), 0);
  }
}

/// The program's status, or one of the wrapper's own where the program ignores it.
class StatusOrOwn {
 public:
  explicit StatusOrOwn(MPI_Status* given) : status_(given == MPI_STATUS_IGNORE ? &own_ : given) {}
  StatusOrOwn(const StatusOrOwn&) = delete;
  StatusOrOwn& operator=(const StatusOrOwn&) = delete;

  [[nodiscard]] MPI_Status* status() const { return status_; }

 private:
  MPI_Status own_;
  MPI_Status* status_;
};

inline void track(const Call& call, MPI_Request request, Request::Kind kind,
                  const Operation& operation) {
  if (is_under_way(request)) {
    add_request(call, to_word(request), kind, operation);
  }
}

}  // namespace laggard::mpi::inline LAGGARD_FLAVOUR
