#include "sampler/stacks/handler/thread_areas.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

namespace laggard::stacks {
namespace {

/// Unlike a first touch, this fails without a SIGBUS when /dev/shm is full.
bool reserve(ThreadArea& area) {
  return madvise(&area, sizeof area, MADV_POPULATE_WRITE) == 0;
}

}  // namespace

SchedulerTimes read_scheduler_times(const char* path) {
  // The C library's wrappers would be cancellation points.
  const long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
  if (file < 0) {
    return {};
  }
  std::array<char, 96> text{};
  const long length = syscall(SYS_read, file, text.data(), text.size());
  syscall(SYS_close, file);
  return parse_scheduler_times({text.data(), static_cast<std::size_t>(std::max(length, 0L))});
}

bool claim_area(SampledThread& thread) {
  auto& areas = process.area->threads;
  for (std::uint32_t index = thread.is_main ? 0 : 1; index < kMaxThreads; ++index) {
    if (process.is_area_taken[index].exchange(true, std::memory_order_acquire)) {
      continue;
    }
    // The agent reads all areas below the count, and another thread may yet fail to reserve one.
    const auto first_new = std::min(index, process.area->rank.thread_count.load());
    if (!std::all_of(&areas[first_new], &areas[index] + 1, reserve)) {
      process.is_area_taken[index].store(false, std::memory_order_release);
      break;
    }
    thread.area = &areas[index];
    thread.area->at_start = read_scheduler_times("/proc/thread-self/schedstat");
    thread.area->tid.store(gettid(), std::memory_order_release);
    raise_to(process.area->rank.thread_count, index + 1);
    return true;
  }
  report(Trouble::too_many_threads);
  return false;
}

void release_area(SampledThread& thread) {
  if (thread.area != nullptr) {
    thread.area->tid.store(0, std::memory_order_release);
    process.is_area_taken[thread.area - process.area->threads.data()].store(
        false, std::memory_order_release);
  }
}

void write_sample(SampledThread& thread, SampleRecord record, const Frame* callers) {
  ThreadArea& area = *thread.area;
  area.last_sample_time.store(record.time, std::memory_order_relaxed);
  std::uint64_t& sent = thread.sent_hashes[record.callers_hash % thread.sent_hashes.size()];
  if (sent == record.callers_hash) {
    record.caller_count = 0;
  }
  std::uint64_t position = area.written.load(std::memory_order_relaxed);
  const std::uint64_t used = position - area.consumed.load(std::memory_order_acquire);
  if (used > kRingWords - kRecordWords - record.caller_count) {
    area.lost.fetch_add(1, std::memory_order_relaxed);
    return;
  }
  for (const auto word : std::bit_cast<std::array<std::uint64_t, kRecordWords>>(record)) {
    area.ring[position++ % kRingWords] = word;
  }
  for (std::size_t index = 0; index < record.caller_count; ++index) {
    area.ring[position++ % kRingWords] = std::bit_cast<std::uint64_t>(callers[index]);
  }
  area.written.store(position, std::memory_order_release);
  sent = record.callers_hash;
}

}  // namespace laggard::stacks
