#include "sampler/runtime/thread.hpp"

#include <pthread.h>
#include <unistd.h>

#include <utility>

#include "sampler/runtime/polls.hpp"
#include "sampler/runtime/segment_file.hpp"

namespace laggard::runtime {

ThreadSlot unattached_slot;
[[gnu::tls_model("initial-exec")]] constinit thread_local Thread this_thread{
    nullptr, &unattached_slot, nullptr, nullptr, 0, 0};

namespace {

std::vector<ThreadSlot*>& unlisted_slots() {
  static auto& slots = *new std::vector<ThreadSlot*>;
  return slots;
}

/// Time is left out, since a rank's time in MPI is a mean over its slots.
void fold(ThreadSlot& thread) {
  if (header().thread_count <= segment::kFoldedThread) {
    return;
  }
  ThreadSlot& folded = this_rank.segment->threads[segment::kFoldedThread];
  for (std::uint32_t site = 1; site < header().site_count; ++site) {
    folded.sites[site].count += std::exchange(thread.sites[site].count, 0);
    folded.sites[site].bytes += std::exchange(thread.sites[site].bytes, 0);
  }
  for (std::size_t bucket = 0; bucket < segment::kSizeBuckets; ++bucket) {
    folded.message_sizes[bucket] += std::exchange(thread.message_sizes[bucket], 0);
  }
}

void detach_thread(void* /*unused*/) {
  ThreadSlot* const slot = this_thread.slot;
  if (slot == &unattached_slot) {
    return;
  }
  end_polling();
  this_thread.slot = &unattached_slot;
  delete this_thread.scratch;
  this_thread.scratch = nullptr;
  if (slot->index == segment::kMaxThreads) {
    const RankLock lock(this_rank.mutex);
    fold(*slot);
    std::erase(unlisted_slots(), slot);
    delete slot;
  } else {
    publish(slot->phase, Phase::unattached);
    publish(slot->tid, 0);
  }
}

ThreadSlot* claim_slot() {
  segment::Segment& shared = *this_rank.segment;
  const std::uint32_t count = shared.header.thread_count;
  for (std::uint32_t index = 0; index < std::min<std::size_t>(count, segment::kFoldedThread);
       ++index) {
    if (peek(shared.threads[index].tid) == 0) {
      return &shared.threads[index];
    }
    this_rank.is_concurrent = true;
  }
  if (count < segment::kMaxThreads && reserve_slot(shared.threads[count])) {
    shared.threads[count].index = count;
    publish(shared.header.thread_count, count + 1);
    if (count != segment::kFoldedThread) {
      return &shared.threads[count];
    }
  }
  // The agent cannot see this one, but the thread's messages must still be numbered.
  note_trouble(segment::Trouble::too_many_threads);
  auto* const slot = new ThreadSlot{};
  slot->index = segment::kMaxThreads;
  return unlisted_slots().emplace_back(slot);
}

}  // namespace

void attach_thread() {
  const RankLock lock(this_rank.mutex);
  static const pthread_key_t key = [] {
    pthread_key_t created{};
    pthread_key_create(&created, detach_thread);
    return created;
  }();
  ThreadSlot* const slot = claim_slot();
  slot->phase = slot->resting_phase = Phase::ready;
  slot->next_check = 0;
  publish(slot->tid, gettid());
  this_thread.scratch = new Scratch;
  this_thread.slot = slot;
  pthread_setspecific(key, slot);
}

void fold_unlisted_threads() {
  const RankLock lock(this_rank.mutex);
  for (ThreadSlot* const slot : unlisted_slots()) {
    fold(*slot);
  }
}

bool is_nested(const std::uintptr_t* frame) {
  if (this_thread.pass_through_depth > 0) {
    return true;
  }
  ThreadSlot& thread = *this_thread.slot;
  if (thread.phase != Phase::in_call && thread.phase != Phase::in_poll) {
    return false;
  }
  if (frame != this_thread.frame && this_thread.frame[1] == this_thread.return_address) {
    return true;
  }
  note_trouble(segment::Trouble::inexact_numbers);
  publish(thread.phase, thread.resting_phase);
  return false;
}

PassThrough::PassThrough() : slot_(this_thread.slot), phase_(slot_->phase) {
  ++this_thread.pass_through_depth;
  if (phase_ != Phase::unattached) {
    publish(slot_->phase, Phase::unattached);
  }
}

PassThrough::~PassThrough() {
  --this_thread.pass_through_depth;
  if (phase_ != Phase::unattached) {
    publish(slot_->phase, phase_);
  }
}

stacks::ThreadPlace current_place() noexcept {
  stacks::ThreadPlace place;
  if (this_rank.segment == nullptr) {
    return place;
  }
  place.region = header().current_region;
  ThreadSlot& thread = *this_thread.slot;
  if (&thread != &unattached_slot && thread.index < segment::kMaxThreads) {
    place.thread = thread.index;
    if (thread.is_in_mpi(read_cycles())) {
      place.site = thread.current.site;
      thread.sites[place.site].untimed_calls_left = 0;
    }
  }
  return place;
}

}  // namespace laggard::runtime
