#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "sampler/runtime/rank.hpp"
#include "sampler/segment/segment.hpp"

namespace laggard::runtime {

using segment::Operation;
using segment::Phase;
using segment::ThreadSlot;

/// Where the kernel had a polling thread at one instant.
struct CpuReading {
  Cycles time = 0;
  std::int64_t cpu_ns = 0;
  long sleeps = 0;
};

/// What a thread needs off the usual path.
struct Scratch {
  segment::Schedule schedule;
  Cycles checked_at = 0;
  std::uint64_t next_tick = 0;
  bool checks_before_tick = false;  ///< the next tick is so far off that the level may change first
  Cycles polling_steadily_since = 0;
  std::uint64_t polled_sites = 0;  ///< a bit for each site in the run of polls, modulo 64
  CpuReading cpu_reading;
  std::vector<Operation> completed;  ///< by the current call, if it is going to be logged
  std::vector<std::uint64_t> request_handles;
  std::vector<std::uint64_t> statuses;
  segment::Communicator unlisted_communicator{};
};

struct Thread {
  const void* entry;  ///< the exported function that was called last; assembly code stores it
  ThreadSlot* slot;
  Scratch* scratch;
  // The current call's frame, which shows when an exception or a jump has left the call.
  const std::uintptr_t* frame;
  std::uintptr_t return_address;
  unsigned pass_through_depth;
};

[[gnu::visibility("hidden"), gnu::tls_model("initial-exec")]] extern constinit thread_local Thread
    this_thread asm("laggard_this_thread");

/// A stand-in that threads share, and that nobody writes to.
[[gnu::visibility("hidden")]] extern ThreadSlot unattached_slot;

/// Gives the calling thread a slot of its own.
void attach_thread();

/// Adds what the threads beyond the limit have counted so far to the slot that they share.
void fold_unlisted_threads();

/// Whether the thread is inside another call, or inside the sampler.
bool is_nested(const std::uintptr_t* frame);

/// While one exists, the thread's calls pass through.
class PassThrough {
 public:
  PassThrough();
  ~PassThrough();
  PassThrough(const PassThrough&) = delete;
  PassThrough& operator=(const PassThrough&) = delete;

 private:
  ThreadSlot* slot_;
  Phase phase_;
};

/// Safe in a signal handler.
stacks::ThreadPlace current_place() noexcept;

}  // namespace laggard::runtime
