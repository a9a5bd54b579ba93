#include "sampler/mpi/one_sided.hpp"

#include "sampler/mpi/groups.hpp"
#include "sampler/mpi/passive_target.hpp"

namespace laggard::mpi::inline LAGGARD_FLAVOUR {
namespace {

CommunicatorDetail::Epochs* epochs_of(const Communicator* window) {
  if (window == nullptr) {
    return nullptr;
  }
  auto*& epochs = communicator_details[window->index].epochs;
  if (epochs == nullptr) {
    epochs = new CommunicatorDetail::Epochs;
  }
  return epochs;
}

/// These channels are routed by the partner's rank in the world.
Operation post_to(const Call& call, Communicator& window, int partner, std::uint32_t lane,
                  Side side) {
  Operation operation = segment::kUnknownOperation;
  if (partner >= 0) {
    const Route route{static_cast<std::uint32_t>(partner), lane, side};
    Channel* const known = find_channel(window.handle, route);
    post(call.thread(), known != nullptr ? *known : open_channel(window, route, partner),
         call.enter(), segment::kNoTag, operation);
  }
  return operation;
}

Awaited await_all(const Call& call, const std::vector<Operation>* operations) {
  if (operations == nullptr || operations->size() > segment::kMaxOperations) {
    call.operation() = segment::kUnknownOperation;
    return {.operations = 1};
  }
  std::ranges::copy(*operations, &call.operation());
  return {.operations = static_cast<std::uint8_t>(operations->size())};
}

}  // namespace

MakeWindow::MakeWindow(Origin origin, MPI_Comm communicator, const MPI_Win* made)
    : Collective(origin, communicator, Flow::window, 0, {}), made_(made) {
  begin({});
}

void MakeWindow::finish(int result) {
  if (result == MPI_SUCCESS) {
    unflushed_targets[add_twin(team_, to_word(*made_), offspring_id(), true).index] = {};
    start_marking_absences();
  }
  Collective::finish(result);
}

OnWindow::OnWindow(Origin origin, const MPI_Win* window, Wait wait) : call_(origin) {
  Communicator* const known = window == nullptr ? nullptr : find_communicator(to_word(*window));
  post(call_.thread(), channel_at(known == nullptr ? 0 : known->channel), call_.enter(),
       segment::kNoTag, call_.operation());
  call_.operation().wait = wait;
  call_.operation().role = Role::other;
  if (known != nullptr && wait == Wait::at_window) {
    remove_communicator(*known);
  }
  call_.begin({.operations = 1});
}

Epoch::Epoch(Origin origin, EpochStep step, MPI_Group group, MPI_Win window) : call_(origin) {
  Communicator* const known = find_communicator(to_word(window));
  CommunicatorDetail::Epochs* const epochs = epochs_of(known);
  if (epochs == nullptr) {
    call_.begin(await_all(call_, nullptr));
    return;
  }
  switch (step) {
    case EpochStep::post:
      epochs->exposure.clear();
      for (const int user : world_ranks_in(group)) {
        post_to(call_, *known, user, kExposureLane, Side::send);
        epochs->exposure.push_back(post_to(call_, *known, user, kAccessLane, Side::receive));
      }
      call_.begin();
      break;
    case EpochStep::start:
      epochs->access.clear();
      for (const int target : world_ranks_in(group)) {
        epochs->access.push_back(post_to(call_, *known, target, kExposureLane, Side::receive));
      }
      call_.begin(await_all(call_, &epochs->access));
      break;
    case EpochStep::complete:
      // A library may put off waiting for the targets until here.
      for (const Operation& opening : epochs->access) {
        post_to(call_, *known, opening.partner, kAccessLane, Side::send);
      }
      call_.begin(await_all(call_, &epochs->access));
      break;
    case EpochStep::wait:
      call_.begin(await_all(call_, &epochs->exposure));
      break;
  }
}

PollEpoch::PollEpoch(Origin origin, MPI_Win window, const int* flag) : call_(origin), flag_(flag) {
  const CommunicatorDetail::Epochs* const epochs = epochs_of(find_communicator(to_word(window)));
  call_.begin(await_all(call_, epochs == nullptr ? nullptr : &epochs->exposure));
}

}  // namespace laggard::mpi::inline LAGGARD_FLAVOUR
