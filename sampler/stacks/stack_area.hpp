#pragma once

// The part of a rank's segment that holds stack samples. All zeros is its initial state.

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "sampler/segment/clock.hpp"
#include "sampler/stacks/scheduler_times.hpp"

namespace laggard::stacks {

inline constexpr std::size_t kPageBytes = 4096;
inline constexpr std::size_t kMaxModules = 512;
inline constexpr std::size_t kMaxThreads = 256;
inline constexpr std::size_t kMaxFrames = 200;
inline constexpr std::size_t kCounterSlots = 6;
inline constexpr std::size_t kRingWords = 16384;
inline constexpr std::uint32_t kNoThread = 0xffffffff;

/// Where a thread is, in the terms of the MPI wrappers.
struct ThreadPlace {
  std::uint64_t site = 0;  ///< 0 outside MPI
  std::uint64_t region = 0;
  std::uint32_t thread = kNoThread;  ///< kNoThread until it has called MPI
};

/// A loaded program or library. Entries are only ever added, and the later of two that overlap is
/// the one now loaded.
struct ModuleEntry {
  std::atomic<std::uint64_t> end;  ///< written last; 0 while the entry is incomplete
  std::uint64_t start;
  std::uint64_t bias;          ///< an address in memory, less its address in the file
  std::uint64_t unwind_table;  ///< of .eh_frame_hdr in memory, or 0
  std::uint64_t build_id;      ///< its first bytes, or 0
  std::array<char, 344> path;
};

struct ModuleTable {
  std::atomic<std::uint32_t> count;
  std::array<ModuleEntry, kMaxModules> entries;
};

/// An instruction, as an entry of the module table and an address in that module's file. A caller's
/// frame points into its call instruction, not after it.
struct Frame {
  static constexpr std::uint64_t kNoModule = 0xffff;
  std::uint64_t address : 48;
  std::uint64_t module : 16;
};

/// In the ring it is followed by `caller_count` frames, innermost first. They are left out if the
/// ring has carried the same `callers_hash` before. The hash does not depend on load addresses.
struct SampleRecord {
  Cycles time;
  std::uint64_t cpu_ns;  ///< since the previous sample
  std::uint64_t site;
  std::uint64_t region;
  Frame leaf;
  std::uint64_t callers_hash;
  std::uint32_t thread;
  std::uint16_t caller_count;
  std::uint8_t is_incomplete;  ///< the walk ended before the thread's outermost frame
  std::uint8_t crash_signal;   ///< 0 for a sample from the timer
  std::array<float, kCounterSlots> counters;
};

/// Serves one thread at a time. The ring runs on from each thread to the next.
struct alignas(kPageBytes) ThreadArea {
  std::atomic<std::int32_t> tid;  ///< 0 while free; written after `at_start`
  SchedulerTimes at_start;
  std::atomic<std::uint64_t> written;  ///< words
  std::atomic<std::uint64_t> lost;     ///< samples that found the ring full
  std::atomic<Cycles> last_sample_time;
  alignas(64) std::atomic<std::uint64_t> consumed;  ///< the one word that the agent writes
  std::array<std::uint64_t, kRingWords> ring;
};

inline constexpr std::size_t kRecordWords = sizeof(SampleRecord) / sizeof(std::uint64_t);

enum class Trouble : std::uint8_t {
  no_unwinder,
  no_timer,
  too_many_threads,
  too_many_modules,
  no_papi,
  program_uses_papi,
  counters_closed,
  threads_without_counters,
};

struct RankArea {
  std::atomic<std::uint64_t> period_ns;     ///< 0 until sampling starts
  std::atomic<std::uint32_t> thread_count;  ///< areas that are backed by memory; 0 is the main one
  std::atomic<std::uint32_t> troubles;      ///< a bit for each Trouble
  std::atomic<std::uint32_t> running_counters;  ///< a bit for each requested counter
  std::atomic<std::uint32_t> is_paused;
  std::atomic<std::uint32_t> has_stopped;  ///< written after `main_thread_at_stop`
  SchedulerTimes main_thread_at_stop;
  ModuleTable modules;
};

/// The segment's creator reserves memory for `rank` alone. `threads` stays a hole in the file, and
/// the sampler reserves each area when a thread first needs it.
struct StackArea {
  RankArea rank;
  std::array<ThreadArea, kMaxThreads> threads;
};

}  // namespace laggard::stacks
