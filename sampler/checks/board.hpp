#pragma once

// The checks' part of a rank's segment. All zeros is its valid, empty state.

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace laggard::checks {

/// What all members of a collective must agree on, in one word.
struct Signature {
  static constexpr std::uint64_t kMaxBytes = (1U << 27U) - 1;  ///< stands for all larger sizes too

  std::uint64_t call : 10;
  std::uint64_t operation : 4;  ///< indexes kOperationNames
  std::uint64_t root_plus_one : 23;
  std::uint64_t bytes : 27;
};

inline constexpr std::array<const char*, 14> kOperationNames = {
    "",        "MPI_SUM", "MPI_MAX",  "MPI_MIN",  "MPI_PROD",   "MPI_LAND",   "MPI_BAND",
    "MPI_LOR", "MPI_BOR", "MPI_LXOR", "MPI_BXOR", "MPI_MAXLOC", "MPI_MINLOC", "a user's operation"};

struct CollectiveEntry {
  Signature signature;
  std::uint64_t history;  ///< a hash of all earlier signatures on the communicator
  std::uint64_t caller;
};

/// Some of the collectives on one communicator: the first few, every one whose number is a power
/// of two, and the latest. They are numbered from 1. MPI lets one thread at a time write it.
struct CollectiveLog {
  static constexpr std::uint64_t kFirst = 32;
  static constexpr std::uint64_t kLatest = 8;

  static constexpr bool is_kept(std::uint64_t number) {
    return number <= kFirst || (number & (number - 1)) == 0;
  }
  static constexpr std::size_t kept_index(std::uint64_t number) {
    return number <= kFirst ? number - 1
                            : kFirst - 1 + std::bit_width(number) - std::bit_width(kFirst);
  }

  std::atomic<std::uint64_t> count;  ///< stored after the entry, with release order
  std::uint64_t history;
  std::uint64_t cached_operation_handle;
  std::uint32_t cached_operation;
  std::uint32_t members;
  std::atomic<std::uint64_t> communicator;  ///< 0 while unused, and while it changes hands
  std::array<CollectiveEntry, kLatest> latest;
  std::array<CollectiveEntry, kFirst + 59> kept;
};

/// The values are those of Mistake::Kind in the profile.
enum class Fault : std::uint32_t {
  rejected_call = 1,
  truncation = 2,
  outside_mpi = 3,
  thread_level = 4,
  leaked_request = 5,
  leaked_communicator = 6,
  leaked_type = 7,
  leaked_window = 8,
  wildcard_race = 9,
  invalid_argument = 10,
  overlapping_buffers = 11,
  buffer_changed = 12,
};

/// One kind of fault at one place in the program. Only `count` changes once it is above 0.
struct Report {
  std::atomic<std::uint64_t> count;
  std::uint64_t caller;
  Fault fault;
  std::array<char, 44> call;
  std::array<char, 320> detail;
};

/// Under --check: a datatype that this rank has sent or received with, once for each channel, or
/// that it passed to one of a communicator's first collectives.
struct TypeUse {
  static constexpr std::int32_t kAllMembers = -1;

  std::uint64_t communicator;
  std::uint64_t caller;
  std::int32_t partner;  ///< in MPI_COMM_WORLD, or kAllMembers
  std::int32_t tag;      ///< or the collective's number
  std::uint32_t is_send;
  std::array<char, 20> call;
  std::array<char, 32> element;  ///< the one basic type in it; empty if it may match any
};

/// Under --check: one of the rank's first posts, or a wait for one of them.
struct OrderStep {
  enum class Kind : std::uint32_t { send, receive, collective, wait };

  std::uint64_t communicator;
  std::uint64_t caller;
  Kind kind;
  std::int32_t partner;  ///< in MPI_COMM_WORLD; for a wait, the index of the post's step
  std::int32_t tag;
  std::array<char, 28> call;
};

/// Until MPI_Init has returned, and with sessions, any thread may call at any time.
enum class ThreadLevel : std::uint32_t { multiple, serialized, main_only };

inline constexpr const char* kOverlapDetail =
    "another thread was in MPI under MPI_THREAD_SERIALIZED";

struct Board {
  std::atomic<std::uint32_t> log_count;  ///< of those ever used; the rest are left untouched
  std::array<CollectiveLog, 96> logs;
  std::array<Report, 96> reports;

  std::atomic<std::uint32_t> type_use_count;
  std::array<TypeUse, 512> type_uses;

  std::atomic<std::uint32_t> order_step_count;
  std::array<OrderStep, 512> order_steps;

  /// Whether MPI_Finalize has run the program's callbacks, which may still communicate.
  std::atomic<std::uint32_t> is_past_callbacks;
  std::atomic<ThreadLevel> thread_level;
  /// Threads that MPI_Init started, which never run the program's code; 0 ends the list.
  std::array<std::int32_t, 64> library_threads;
};

}  // namespace laggard::checks
