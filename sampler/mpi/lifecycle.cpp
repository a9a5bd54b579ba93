#include "sampler/mpi/lifecycle.hpp"

#include <string>

#include "sampler/mpi/groups.hpp"
#include "sampler/runtime/phases.hpp"
#include "sampler/stacks/sampling.hpp"

namespace laggard::mpi::inline LAGGARD_FLAVOUR {
namespace {

bool has_world = false;

/// "Open MPI v4.1.4" or "MPICH 4.0.2".
std::string library_name() {
  // A newer library may have more to say than this one's header allows for.
  std::string text(4 * 8192, '\0');
  int length = 0;
  LAGGARD_REAL(PMPI_Get_library_version)(text.data(), &length);
  text.resize(text.find_first_of(std::string(",\n\0", 3)));
  if (const std::size_t label = text.find(" Version:"); label != std::string::npos) {
    text.erase(label + 1, text.find_first_not_of(" \t", text.find(':') + 1) - label - 1);
  }
  return text;
}

void start_in_world_group(bool is_concurrent) {
  Identity identity{.library = library_name(), .is_concurrent = is_concurrent};
  const Group world = Group::world();
  LAGGARD_REAL(PMPI_Group_rank)(world.handle(), &identity.rank);
  LAGGARD_REAL(PMPI_Group_size)(world.handle(), &identity.world_size);
  find_complete_requests();
  start_rank(identity);
}

}  // namespace

Initialise::Initialise(Origin origin, const MPI_Session* session) : session_(session) {
  if (is_nested(origin.frame) || (session == nullptr && has_world)) {
    return;
  }
  if (!prepare_rank()) {
    set_checks_on(false);
    return;
  }
  end_polling();
  inside_sampler_.emplace();
  stacks::set_starting_mpi(true);
  if (session == nullptr) {
    checks::initialising();
  }
}

void Initialise::finish(int result) {
  if (!inside_sampler_) {
    return;
  }
  stacks::set_starting_mpi(false);
  inside_sampler_.reset();
  if (result != MPI_SUCCESS) {
    return;
  }
  if (session_ == nullptr) {
    start_world();
  } else {
    start_session();
  }
  update_watch();
}

void Initialise::start_world() {
  // A spawned job has ranks of its own, which would be taken for those of its parent.
  MPI_Comm parent = MPI_COMM_NULL;
  LAGGARD_REAL(PMPI_Comm_get_parent)(&parent);
  if (parent != MPI_COMM_NULL && !this_rank.is_counting) {
    withdraw_rank();
    set_checks_on(false);
    return;
  }
  has_world = true;
  note_world_communicator();
  expect_exit_as(segment::Life::exited);
  if (!this_rank.is_counting) {
    int level = MPI_THREAD_SINGLE;
    LAGGARD_REAL(PMPI_Query_thread)(&level);
    start_in_world_group(level == MPI_THREAD_MULTIPLE);
  } else if (this_thread.slot == &unattached_slot) {
    attach_thread();
  }
  const PassThrough inside_sampler;
  checks::initialised(this_rank.segment->board);
  set_checks_on(true);
  add_predefined_communicators();
}

void Initialise::start_session() {
  const RankLock lock(this_rank.mutex);
  note_session(*session_);
  checks::session_started();
  this_rank.is_concurrent = true;
  expect_exit_as(segment::Life::exited);
  if (header().life == segment::Life::starting) {
    set_checks_on(false);
    start_in_world_group(true);
  }
}

Finalize::Finalize(Origin origin) {
  if (!this_rank.is_counting || !has_world || is_nested(origin.frame)) {
    return;
  }
  if (this_thread.slot == &unattached_slot) {
    attach_thread();
  }
  end_polling();
  {
    const PassThrough inside_sampler;
    checks::finalising();
  }
  fold_unlisted_threads();
  // The other ranks wait for this one even if it is paused.
  count_at_sites(true);
  publish(header().finalize_site, find_site(origin));
  end_rank(segment::Life::finalized, 0);
  collective_.emplace(origin, MPI_COMM_WORLD, Flow::finalize, 0, MPI_Op{});
  collective_->begin({});
}

void Finalize::finish(int result) {
  if (collective_) {
    collective_->finish(result);
    count_at_sites(false);
    publish(this_rank.is_counting, false);
    checks::finalised();
    update_watch();
    hand_over_totals();
  }
}

void finalize_session(const MPI_Session* session) {
  // Another session may follow, so the run goes on until the process exits.
  if (session != nullptr && !forget_session(*session)) {
    expect_exit_as(segment::Life::finalized);
  }
}

void note_abort(int code) {
  if (this_rank.segment != nullptr) {
    end_rank(segment::Life::aborted, code);
    hand_over_totals();
  }
}

void control(const Origin& origin, int level) {
  // Other levels mean different things to different tools.
  if ((level == 0 || level == 1) && !is_nested(origin.frame)) {
    set_paused(level == 0);
  }
}

}  // namespace laggard::mpi::inline LAGGARD_FLAVOUR
