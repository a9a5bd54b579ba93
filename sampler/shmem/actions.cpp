#include "sampler/shmem/actions.hpp"

#include <link.h>

#include <cstdlib>
#include <span>

#include "sampler/mpi/passive_target.hpp"
#include "sampler/runtime/coarray_code.hpp"

namespace laggard::shmem {
namespace {

using namespace runtime;

/// No address has this bit, so none of MPI's handles does.
constexpr std::uint64_t kTeamHandle = std::uint64_t{1} << 62U;

/// Null until OpenSHMEM has started in a rank that is measured.
Communicator* all_pes = nullptr;

mpi::UnflushedTargets unquiet_targets;
CodeRange program_image;

int find_program_image(dl_phdr_info* module, std::size_t /*size*/, void* /*data*/) {
  program_image.start = module->dlpi_addr;
  for (const Elf64_Phdr& part : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    if (part.p_type == PT_LOAD) {
      program_image.size = std::max(program_image.size, part.p_vaddr + part.p_memsz);
    }
  }
  return 1;  // The program itself comes first.
}

/// Open MPI maps the symmetric heap at one address on all PEs, but the program may lie anywhere.
std::uint64_t key_of(const void* symmetric) {
  const auto address = reinterpret_cast<std::uintptr_t>(symmetric);
  const std::uintptr_t offset = address - program_image.start;
  return offset < program_image.size ? offset : address;
}

/// A lock lies on no one PE. Any rule will do for where its holders and waiters meet.
Remote lock_named(const void* lock) {
  const std::uint64_t key = key_of(lock);
  return {key, static_cast<std::int32_t>(mix_ids(key, 0) % header().world_size)};
}

bool admits(const Origin& origin, mpi::Polls polls = mpi::Polls::no) {
  if (all_pes == nullptr) [[unlikely]] {
    return false;
  }
  if (mpi::is_ready(polls)) [[likely]] {
    return true;
  }
  if (is_nested(origin.frame) || !peek(this_rank.is_counting)) {
    return false;
  }
  if (this_thread.slot == &unattached_slot) {
    attach_thread();
    mpi::update_watch();
  }
  if (polls == mpi::Polls::no) {
    end_polling();
  }
  return true;
}

ActiveSet whole_set() {
  return {0, 0, all_pes == nullptr ? 0 : static_cast<int>(all_pes->members)};
}

/// Null unless the set is valid, and this PE is in it.
Communicator* team_of(ActiveSet set) {
  const std::int64_t offset = header().rank - std::int64_t{set.start};
  if (set.start < 0 || offset < 0 || set.log_stride < 0 || set.log_stride > 30 ||
      offset % (1 << set.log_stride) != 0 || offset >> set.log_stride >= set.size ||
      set.start + ((set.size - std::int64_t{1}) << set.log_stride) >= header().world_size) {
    return nullptr;
  }
  const std::uint64_t handle = kTeamHandle | std::uint64_t(set.start) << 31U |
                               std::uint64_t(set.size) << 5U | set.log_stride;
  if (Communicator* const known = find_communicator(handle)) {
    return known;
  }
  Communicator team{};
  team.handle = handle;
  team.id = mix_ids(handle, 0);
  team.members = team.local_size = team.peers = set.size;
  team.position = team.rank = static_cast<int>(offset >> set.log_stride);
  return &open_communicator(team);
}

const Channel& channel_to(int pe) {
  if (static_cast<std::uint32_t>(pe) >= all_pes->members) [[unlikely]] {
    return unnumbered_channel();
  }
  const Route route{static_cast<std::uint32_t>(pe), kRemoteLane, Side::send};
  const Channel* const known = find_channel(all_pes->handle, route);
  return known != nullptr ? *known : open_channel(*all_pes, route, pe);
}

/// Without shmem_finalize the library finalizes itself as the process exits, just after this.
void finalize_at_exit(int status, void* /*unused*/) {
  if (this_rank.segment != nullptr && status == 0) {
    end_rank(segment::Life::finalized, 0);
  }
  publish(this_rank.is_counting, false);
  mpi::update_watch();
}

}  // namespace

Measured::Measured(const Origin& origin, NotBegun /*unused*/) {
  if (admits(origin)) {
    call_.emplace(origin);
  }
}

Measured::Measured(const Origin& origin) : Measured(origin, NotBegun{}) {
  if (call_) {
    call_->begin();
  }
}

Measured::~Measured() {
  if (call_) {
    call_->end();
  }
}

Access::Access(const Origin& origin, Direction direction, const void* remote, std::uint64_t bytes,
               int pe)
    : Measured(origin, NotBegun{}) {
  if (!call_) {
    return;
  }
  if (call_->is_counted()) {
    call_->add_bytes(bytes);
    count_access(channel_to(pe), direction, bytes);
  }
  unquiet_targets.add(pe);
  const bool is_tiny = bytes <= kTinyAccessBytes;
  if (is_tiny && direction == Direction::put) {
    note_write({key_of(remote), pe}, call_->enter());
  }
  call_->operation() = awaiting_progress(pe);
  call_->begin({.operations = is_tiny});
}

Access::~Access() {
  if (call_) {
    call_->end_quickly();
    call_.reset();
  }
}

Quiet::Quiet(const Origin& origin) : Measured(origin, NotBegun{}) {
  if (!call_) {
    return;
  }
  const std::uint32_t count = std::exchange(unquiet_targets.count, 0);
  if (count > unquiet_targets.ranks.size()) {
    call_->operation() = segment::kUnknownOperation;
    call_->begin({.operations = 1});
    return;
  }
  std::transform(unquiet_targets.ranks.begin(), unquiet_targets.ranks.begin() + count,
                 &call_->operation(), awaiting_progress);
  call_->begin({.operations = static_cast<std::uint8_t>(count)});
}

Collective::Collective(const Origin& origin, Pattern pattern)
    : Collective(origin, pattern, whole_set(), 0, 0) {}

Collective::Collective(const Origin& origin, Pattern pattern, ActiveSet set, int root,
                       std::uint64_t bytes)
    : Measured(origin, NotBegun{}) {
  if (!call_) {
    return;
  }
  if (pattern == Pattern::barrier) {
    unquiet_targets.count = 0;
  }
  const Communicator* const team = team_of(set);
  Operation& operation = call_->operation();
  post(call_->thread(), channel_at(team == nullptr ? 0 : team->channel), call_->enter(),
       segment::kNoTag, operation);
  constexpr std::array kWaits{Wait::at_barrier, Wait::at_nxn, Wait::late_broadcast,
                              Wait::at_window};
  operation.wait = kWaits[static_cast<std::size_t>(pattern)];
  operation.role = Role::other;  // The proofs of deadlock know only MPI's rules.
  if (pattern == Pattern::broadcast && team != nullptr && operation.awaits == Awaits::all_members) {
    const bool is_member = root >= 0 && root < set.size;
    operation.awaits = root == team->rank ? Awaits::nobody : Awaits::root;
    operation.partner = is_member ? set.start + (root << set.log_stride) : segment::kNobody;
  }
  call_->add_bytes(bytes);
  call_->begin({.operations = 1});
}

WaitUntil::WaitUntil(const Origin& origin, const void* variable) : Measured(origin, NotBegun{}) {
  if (call_) {
    call_->operation() = awaiting_write(key_of(variable));
    call_->begin({.operations = 1});
  }
}

SetLock::SetLock(const Origin& origin, const void* lock) : Measured(origin, NotBegun{}) {
  if (call_) {
    lock_ = lock_named(lock);
    call_->operation() = awaiting_lock(lock_, Exclusive::yes);
    call_->begin({.operations = 1});
  }
}

SetLock::~SetLock() {
  if (call_) {
    const Cycles exit = read_cycles();
    call_->end(exit);
    call_.reset();
    hold(lock_, Exclusive::yes, exit);
  }
}

ClearLock::ClearLock(const Origin& origin, const void* lock) : Measured(origin) {
  if (call_) {
    let_go(lock_named(lock), call_->enter());
  }
}

Test::Test(const Origin& origin, const void* variable) {
  if (admits(origin, mpi::Polls::yes)) {
    poll_.emplace(origin);
    poll_->operation() = awaiting_write(key_of(variable));
    poll_->begin({.operations = 1});
  }
}

int Test::finish(int is_true) {
  if (poll_) {
    poll_->finish(is_true != 0);
  }
  return is_true;
}

TestLock::TestLock(const Origin& origin, const void* lock) {
  if (admits(origin, mpi::Polls::yes)) {
    lock_ = lock_named(lock);
    poll_.emplace(origin);
    poll_->operation() = awaiting_lock(lock_, Exclusive::yes);
    poll_->begin({.operations = 1});
  }
}

int TestLock::finish(int was_taken) {
  if (poll_) {
    poll_->finish(was_taken == 0);
    if (was_taken == 0) {
      hold(lock_, Exclusive::yes, read_cycles());
    }
  }
  return was_taken;
}

Start::Start(const Origin& origin) : starts_rank_(!this_rank.is_counting), initialise_(origin) {
  inside_library_.emplace();
}

Start::~Start() {
  inside_library_.reset();
  int has_started = 0;
  LAGGARD_REAL(PMPI_Initialized)(&has_started);
  initialise_.finish(has_started != 0 ? MPI_SUCCESS : MPI_ERR_OTHER);
  if (!this_rank.is_counting || all_pes != nullptr) {
    return;
  }
  if (starts_rank_) {
    mpi::set_checks_on(false);
    mpi::update_watch();
    on_exit(finalize_at_exit, nullptr);
  }
  dl_iterate_phdr(find_program_image, nullptr);
  start_marking_absences();
  Communicator* const team = team_of({0, 0, static_cast<int>(header().world_size)});
  all_pes = team != nullptr && team->index != 0 ? team : nullptr;
}

Abort::Abort(const Origin& /*origin*/, int status) {
  mpi::note_abort(status);
}

}  // namespace laggard::shmem
