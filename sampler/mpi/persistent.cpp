#include "sampler/mpi/persistent.hpp"

namespace laggard::mpi::inline LAGGARD_FLAVOUR {
namespace {

using Kind = Request::Kind;

Request* request_behind(const Call& call, const MPI_Request* handle) {
  return handle != nullptr && is_under_way(*handle) ? find_request(call, to_word(*handle))
                                                    : nullptr;
}

}  // namespace

PrepareMessage::PrepareMessage(Origin origin, Kind kind, Data data, Envelope envelope,
                               MPI_Request* request)
    : call_(origin), kind_(kind), data_(data), envelope_(envelope), request_(request) {
  call_.begin();
}

void PrepareMessage::finish(int result) {
  if (result == MPI_SUCCESS && is_under_way(*request_)) {
    const Communicator& communicator = communicator_of(envelope_.communicator);
    Request& request = add_request(call_, to_word(*request_), kind_, {});
    request.peer = envelope_.peer;
    request.tag = envelope_.tag;
    request.communicator = communicator.index;
    request.communicator_id = communicator.id;
    request.bytes = envelope_.peer == MPI_PROC_NULL ? 0 : data_.bytes();
  }
  call_.end();
}

Start::Start(Origin origin, int count, const MPI_Request* requests) : call_(origin) {
  for (int index = 0; index < count && requests != nullptr; ++index) {
    Request* const request = request_behind(call_, &requests[index]);
    if (request != nullptr && request->is_persistent()) {
      start(*request);
    }
  }
  call_.begin();
}

void Start::start(Request& request) {
  const Communicator& communicator = communicator_at(request.communicator);
  const bool is_known = communicator.channel != 0 &&
                        static_cast<std::uint16_t>(communicator.id) == request.communicator_id;
  const Envelope envelope{request.peer, request.tag, handle_of<MPI_Comm>(communicator)};
  request.site = call_.site();
  request.posted = call_.enter();
  if (!is_known || request.kind == Kind::partitioned) {
    request.operation = segment::kUnknownOperation;
    call_.add_bytes(request.bytes);
  } else if (request.kind == Kind::persistent_collective) {
    Operation numbered;
    post(call_.thread(), channel_at(communicator.channel), call_.enter(), segment::kNoTag,
         numbered);
    request.operation.number = numbered.number;
    call_.add_bytes(request.bytes);
  } else if (request.kind == Kind::persistent_receive) {
    post_receive(call_, envelope, Pending::yes, request.operation);
  } else {
    const auto buffered = static_cast<Buffered>(request.kind == Kind::persistent_buffered_send);
    Channel* const channel = channel_to(envelope);
    post_send(call_, channel, envelope.tag, buffered, request.operation);
    if (channel != nullptr) {
      count_message(call_, *channel, request.bytes);
    }
  }
  request.is_active = 1;
}

void Start::finish(int result) {
  if (result != MPI_SUCCESS) {
    note_trouble(segment::Trouble::inexact_numbers);
  }
  call_.end_quickly();
}

Cancel::Cancel(Origin origin, const MPI_Request* request) : call_(origin) {
  // A wildcard has no number to give back.
  Request* const cancelled = request_behind(call_, request);
  if (cancelled != nullptr && cancelled->is_active != 0 && cancelled->operation.channel != 0) {
    spoil(cancelled->operation);
    cancelled->operation.awaits = Awaits::nobody;
  }
  call_.begin();
}

FreeRequest::FreeRequest(Origin origin, const MPI_Request* request) : call_(origin) {
  if (Request* const freed = request_behind(call_, request)) {
    if (freed->is_active != 0 && freed->operation.role == Role::receive) {
      note_trouble(segment::Trouble::inexact_numbers);
    }
    if (freed->kind == Kind::persistent_collective && freed->communicator != 0) {
      remove_communicator(communicator_at(freed->communicator));
    }
    remove_request(to_word(*request), *freed);
  }
  call_.begin();
}

}  // namespace laggard::mpi::inline LAGGARD_FLAVOUR
