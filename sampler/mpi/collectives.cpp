#include "sampler/mpi/collectives.hpp"

namespace laggard::mpi::inline LAGGARD_FLAVOUR {

void PrepareCollective::finish(int result) {
  if (result != MPI_SUCCESS) {
    spoil(call_.operation());
  } else if (is_under_way(*request_)) {
    Request& request =
        add_request(call_, to_word(*request_), Request::Kind::persistent_collective, {});
    // An address with the top bit set is unlike any of MPI's handles.
    const std::uint64_t id = offspring_id();
    const std::uint64_t handle = to_word(&request) | std::uint64_t{1} << 63U;
    const Communicator& twin = add_twin(team_, handle, id, false);
    const Operation& own = channel_at(twin.channel).latest;
    request.operation = call_.operation();
    request.operation.awaited_channel = own.awaited_channel;
    request.operation.channel = own.channel;
    request.operation.communicator = own.communicator;
    request.operation.role = Role::other;
    request.communicator = twin.index;
    request.communicator_id = twin.id;
    request.bytes = bytes_;
  }
  call_.end();
}

Derive::Derive(Origin origin, MPI_Comm parent, Members members, const MPI_Comm* made)
    : Collective(origin, parent, Flow::all_to_all, 0, {}), members_(members), made_(made) {
  begin({});
}

void Derive::finish(int result) {
  if (result == MPI_SUCCESS && members_ == Members::same) {
    add_duplicate(team_, *made_, offspring_id());
  } else if (result == MPI_SUCCESS) {
    add_communicator(*made_, offspring_id());
  }
  Collective::finish(result);
}

StartDuplicate::StartDuplicate(Origin origin, MPI_Comm parent, const MPI_Comm* made,
                               MPI_Request* request)
    : StartCollective(origin, parent, Flow::all_to_all, 0, {}, request), made_(made) {
  begin({});
}

void StartDuplicate::finish(int result) {
  if (result == MPI_SUCCESS) {
    add_duplicate(team_, *made_, offspring_id());
  }
  StartCollective::finish(result);
}

Assemble::Assemble(Origin origin, Reach reach, const MPI_Comm* made)
    : call_(origin), reach_(reach), made_(made) {
  call_.operation() = segment::kUnknownOperation;
  call_.begin({.operations = 1});
}

void Assemble::finish(int result) {
  if (result == MPI_SUCCESS && reach_ == Reach::world) {
    add_communicator_by_members(*made_);
  } else if (result == MPI_SUCCESS) {
    add_communicator(*made_, 0);
  }
  call_.end();
}

}  // namespace laggard::mpi::inline LAGGARD_FLAVOUR
