#pragma once

// The life of the process as a rank, and the state that its threads share.

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>

#include "sampler/segment/segment.hpp"

namespace laggard::runtime {

using segment::peek;
using segment::publish;

struct SiteIndex;

struct Rank {
  segment::Segment* segment = nullptr;
  const SiteIndex* site_index = nullptr;  ///< an empty one while paused
  bool is_counting = false;               ///< from the start until MPI is finalized
  bool is_concurrent = false;             ///< several threads may be in calls at once
  std::recursive_mutex mutex;             ///< for changes to tables, never on a call's usual path
};

[[gnu::visibility("hidden")]] extern constinit Rank this_rank;

using RankLock = std::lock_guard<std::recursive_mutex>;

/// The same lock, for data that only calls touch: without concurrent calls it is not taken.
class ConcurrentLock {
 public:
  ConcurrentLock() {
    if (this_rank.is_concurrent) {
      lock_.lock();
    }
  }

 private:
  std::unique_lock<std::recursive_mutex> lock_{this_rank.mutex, std::defer_lock};
};

inline segment::Header& header() {
  return this_rank.segment->header;
}

/// Adds to a total that all threads share.
inline void add_shared(std::uint64_t& total, std::uint64_t amount) {
  if (this_rank.is_concurrent) [[unlikely]] {
    std::atomic_ref(total).fetch_add(amount, std::memory_order_relaxed);
  } else {
    total += amount;
  }
}

template <std::size_t kSize>
void copy_text(std::string_view text, std::array<char, kSize>& into) {
  into[text.copy(into.data(), kSize - 1)] = '\0';
}

[[gnu::cold]] void note_trouble(segment::Trouble trouble);

/// Whether `laggard run` started this process or one of its ancestors.
bool is_requested();

/// False too in a forked child, and once the rank has been withdrawn.
bool may_become_rank();

/// Creates the segment, so that the agent can prepare it while the runtime starts. False if this
/// process is not to be measured, or cannot be.
bool prepare_rank();

/// Whether `prepare_rank` was called, whatever came of it.
bool has_prepared_rank();

struct Identity {
  int rank = 0;
  int world_size = 0;
  std::string library;
  bool is_concurrent = false;
};
void start_rank(const Identity& identity);

/// Takes back `prepare_rank`, for good.
void withdraw_rank();

/// Ends the measured run. Only `finalized` can follow another ending.
void end_rank(segment::Life life, int code);

/// How the rank ends if the process exits now.
void expect_exit_as(segment::Life life);

/// For a process that is about to end: if no agent has taken the segment, saves its totals.
void hand_over_totals();

}  // namespace laggard::runtime
