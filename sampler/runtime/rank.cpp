#include "sampler/runtime/rank.hpp"

#include <pthread.h>

#include <cstdlib>

#include "sampler/runtime/phases.hpp"
#include "sampler/runtime/polls.hpp"
#include "sampler/runtime/segment_file.hpp"
#include "sampler/runtime/sites.hpp"
#include "sampler/runtime/thread.hpp"
#include "sampler/segment/environment.hpp"
#include "sampler/stacks/sampling.hpp"

namespace laggard::runtime {

using segment::Life;

constinit Rank this_rank;

namespace {

bool is_withdrawn = false;
Life life_at_exit = Life::exited;

/// The child shares the mapping with its parent, so it must never write to it.
void forget_rank_in_child() {
  is_withdrawn = true;
  this_rank.is_counting = false;
  this_rank.segment = nullptr;
  this_thread.slot = &unattached_slot;
}

void note_exit_status(int status, void* /*unused*/) {
  if (this_rank.segment != nullptr && header().life == Life::running) {
    header().end_code = status;
  }
}

// This runs after the program's own exit handlers, which may finalize MPI.
[[gnu::destructor]] void end_with_process() {
  if (this_rank.segment != nullptr) {
    end_rank(life_at_exit, header().end_code);
    hand_over_totals();
  }
}

}  // namespace

void note_trouble(segment::Trouble trouble) {
  std::atomic_ref(header().troubles).fetch_or(1U << static_cast<unsigned>(trouble));
}

bool is_requested() {
  const char* const run_id = std::getenv(environment::kRun);
  return run_id != nullptr && run_id[0] != '\0';
}

bool may_become_rank() {
  return !is_withdrawn && is_requested();
}

bool prepare_rank() {
  if (this_rank.segment == nullptr && may_become_rank()) {
    this_rank.segment = create_segment();
    is_withdrawn = this_rank.segment == nullptr;
    pthread_atfork(nullptr, nullptr, forget_rank_in_child);
    on_exit(note_exit_status, nullptr);
  }
  return this_rank.segment != nullptr;
}

bool has_prepared_rank() {
  return this_rank.segment != nullptr || is_withdrawn;
}

void start_rank(const Identity& identity) {
  segment::Header& shared = header();
  shared.rank = identity.rank;
  shared.world_size = identity.world_size;
  copy_text(identity.library, shared.library);
  this_rank.is_concurrent = identity.is_concurrent;
  count_at_sites(true);
  publish(this_rank.is_counting, true);
  attach_thread();
  stacks::start(this_rank.segment->stacks, {current_place});
  shared.start = read_cycles();
  publish(shared.life, Life::running);
}

void withdraw_rank() {
  remove_segment();
  is_withdrawn = true;
  this_rank.segment = nullptr;
}

void end_rank(Life life, int code) {
  segment::Header& shared = header();
  if (shared.life == Life::running) {
    end_polling();
    if (life == Life::finalized) {
      close_regions();
    }
    shared.end = read_cycles();
    shared.end_code = code;
    publish(shared.life, life);
    stacks::stop();
  } else if (shared.life == Life::exited && life == Life::finalized) {
    publish(shared.life, life);
  }
}

void expect_exit_as(Life life) {
  life_at_exit = life;
}

void hand_over_totals() {
  auto custody = segment::Custody::open;
  if (std::atomic_ref(header().custody).compare_exchange_strong(custody, segment::Custody::rank)) {
    if (header().life != Life::starting) {
      save_totals(*this_rank.segment);
    }
    remove_segment();
  }
}

}  // namespace laggard::runtime
