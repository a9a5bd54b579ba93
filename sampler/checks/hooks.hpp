#pragma once

// Where the MPI wrappers call the checks. All of it runs inside the wrappers' re-entry guard.
// A `caller` is the return address into the program.

#include <array>
#include <cstdint>
#include <span>
#include <type_traits>

#include "sampler/checks/board.hpp"
#include "sampler/mpi/library.hpp"

namespace laggard::checks::inline LAGGARD_FLAVOUR {

/// Before the library's MPI_Init or MPI_Init_thread.
void initialising();
/// After it, once the sampler's own threads run too.
void initialised(Board& board);
/// On entry into MPI_Finalize, before the segment says so.
void finalising();
void finalised();
/// A session has its own lifetime and thread level, so neither is checked from then on.
void session_started();

/// Whether this thread's calls all need `before` and `after`: outside MPI_Init and MPI_Finalize,
/// under --check, or beyond the thread level. It changes only in the functions above.
bool watches_this_thread();

struct Call {
  const char* name;        ///< "MPI_Send"
  const char* parameters;  ///< "const void* buf, int count, ...", named as in the standard
  std::uint64_t caller;
  std::span<const std::uint64_t> arguments;
};

template <typename Value>
std::uint64_t to_word(Value value) {
  if constexpr (std::is_pointer_v<Value>) {
    return reinterpret_cast<std::uintptr_t>(value);
  } else {
    return static_cast<std::uint64_t>(value);
  }
}

template <typename... Values>
std::array<std::uint64_t, sizeof...(Values)> pack(Values... values) {
  return {to_word(values)...};
}

/// Before the library's call, if the thread is watched.
void before(const Call& call);

/// After the library's call: if the thread is watched, if `result` is not MPI_SUCCESS, and always
/// for calls that make or free a communicator, a window or a persistent request, and for
/// MPI_Type_commit. For MPI_*_free, call `releasing` instead unless one of the first two holds.
/// With a fatal error it records the call and does not return.
void after(const Call& call, int result);

/// Whether a call that is made inside another, and so goes uncounted, may move or complete one of
/// the program's messages. Its `caller` is not needed.
bool escapes_counters(const Call& call);

/// Before MPI_Comm_free, MPI_Comm_disconnect, MPI_Win_free, MPI_Type_free and MPI_Request_free.
enum class Object : std::uint8_t { request, communicator, type, window };
void releasing(Object object, std::uint64_t handle);

/// In place of the library's, so that the program never sees the checks' own handler.
int set_errhandler(MPI_Comm communicator, MPI_Errhandler handler);
int get_errhandler(Object kind, std::uint64_t handle, MPI_Errhandler* handler);

/// For each new intracommunicator. Null when it has one member, or when there is no room.
CollectiveLog* open_log(std::uint64_t communicator, std::uint32_t members);
void close_log(CollectiveLog* log);

[[gnu::cold]] void cache_operation(CollectiveLog& log, MPI_Op operation);

/// Before each collective that is not a neighbourhood one or the start of a persistent one.
/// `call` is below 1,024, and the same for a call and its large-count form. Without a root pass -1,
/// and without an operation MPI_Op{}. `bytes` is the size that all members must agree on (one
/// member's block for gather, scatter and all-to-all), or 0 where there is none.
[[gnu::always_inline]] inline void note_collective(CollectiveLog& log, std::uint32_t call, int root,
                                                   MPI_Op operation, std::uint64_t bytes,
                                                   std::uint64_t caller) {
  const bool reduces = operation != MPI_Op{};
  if (reduces && to_word(operation) != log.cached_operation_handle) [[unlikely]] {
    cache_operation(log, operation);
  }
  const std::uint64_t size = bytes < Signature::kMaxBytes ? bytes : Signature::kMaxBytes;
  const std::uint64_t word = call | (reduces ? log.cached_operation << 10U : 0) |
                             ((static_cast<std::uint64_t>(root + 1) & 0x7fffffU) << 14U) |
                             (size << 37U);
  const std::uint64_t number = log.count.load(std::memory_order_relaxed) + 1;
  // Field by field: copying a whole entry would wait for all of MPI's stores to reach the cache.
  const std::uint64_t history = log.history;
  CollectiveEntry& entry = log.latest[number % CollectiveLog::kLatest];
  entry.signature = std::bit_cast<Signature>(word);
  entry.history = history;
  entry.caller = caller;
  if (CollectiveLog::is_kept(number)) [[unlikely]] {
    log.kept[CollectiveLog::kept_index(number)] = entry;
  }
  log.history = std::rotl(history * 0x9e3779b97f4a7c15U, 29) + word;
  log.count.store(number, std::memory_order_release);
}

/// When a receive from MPI_ANY_SOURCE completes; `caller` posted it, and `source` is the status's.
void wildcard_matched(std::uint64_t caller, int source);

/// The wrappers define these two for the checks: a communicator's id (0 if unknown), and the rank
/// in MPI_COMM_WORLD that `rank` names as a source or destination in it (-1 if none).
std::uint64_t id_of_communicator(MPI_Comm communicator);
int world_rank_of(MPI_Comm communicator, int rank);

}  // namespace laggard::checks::inline LAGGARD_FLAVOUR
