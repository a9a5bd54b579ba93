#pragma once

// The actions of calls.table. Each is made before the library's call, and finished after it.

#include "sampler/mpi/messages.hpp"

namespace laggard::mpi::inline LAGGARD_FLAVOUR {

struct Data {
  MPI_Count count;
  MPI_Datatype type;

  [[nodiscard]] std::uint64_t bytes() const { return bytes_of(count, type); }
};

class Send {
 public:
  Send(Origin origin, Data data, Envelope to, Buffered buffered)
      : channel_(channel_to(to)), call_(origin), data_(data) {
    post_send(call_, channel_, to.tag, buffered, call_.operation());
    call_.begin({.operations = 1});
  }
  void finish(int result) {
    call_.end();
    finish_send(call_, channel_, data_.count, data_.type, result);
  }

 private:
  Channel* channel_;
  Call call_;
  Data data_;
};

class StartSend {
 public:
  StartSend(Origin origin, Data data, Envelope to, Buffered buffered, MPI_Request* request)
      : channel_(channel_to(to)), call_(origin), data_(data), request_(request) {
    post_send(call_, channel_, to.tag, buffered, call_.operation());
    call_.begin();
  }
  void finish(int result) {
    if (result == MPI_SUCCESS) [[likely]] {
      track(call_, *request_, Request::Kind::plain, call_.operation());
    }
    finish_send(call_, channel_, data_.count, data_.type, result);
    call_.end_quickly();
  }

 private:
  Channel* channel_;
  Call call_;
  Data data_;
  MPI_Request* request_;
};

/// Ends a call whose first operation is a receive, and returns whether it succeeded.
inline bool end_receiving(Call& call, const MPI_Status& status, int result) {
  if (result == MPI_SUCCESS) [[likely]] {
    finish_receive(call.thread(), call.operation(), status,
                   {call.site(), call.thread().enter, Pending::no});
  } else {
    spoil(call.operation());
  }
  call.end();
  return result == MPI_SUCCESS;
}

class Receive : public StatusOrOwn {
 public:
  Receive(Origin origin, Envelope from, MPI_Status* status) : StatusOrOwn(status), call_(origin) {
    post_receive(call_, from, Pending::no, call_.operation());
    call_.begin({.operations = 1});
  }
  void finish(int result) {
    if (end_receiving(call_, *status(), result)) {
      call_.add_bytes(bytes_in(*status()));
    }
  }

 protected:
  Call call_;
};

/// MPI_Mprobe takes the message off its channel, and leaves the bytes to MPI_Mrecv.
class Match : public Receive {
 public:
  using Receive::Receive;
  void finish(int result) { end_receiving(call_, *status(), result); }
};

class StartReceive {
 public:
  StartReceive(Origin origin, Envelope from, MPI_Request* request)
      : call_(origin), request_(request) {
    post_receive(call_, from, Pending::yes, call_.operation());
    call_.begin();
  }
  void finish(int result) {
    if (result == MPI_SUCCESS) [[likely]] {
      track(call_, *request_, Request::Kind::receive, call_.operation());
    } else {
      spoil(call_.operation());
    }
    call_.end_quickly();
  }

 private:
  Call call_;
  MPI_Request* request_;
};

class Exchange : public StatusOrOwn {
 public:
  Exchange(Origin origin, Data sent, Envelope to, Envelope from, MPI_Status* status)
      : StatusOrOwn(status), channel_(channel_to(to)), call_(origin), sent_(sent) {
    post_send(call_, channel_, to.tag, Buffered::no, call_.operation(1));
    post_receive(call_, from, Pending::no, call_.operation());
    call_.begin({.operations = 2});
  }
  void finish(int result) {
    if (end_receiving(call_, *status(), result)) {
      call_.add_bytes(bytes_in(*status()));
    }
    finish_send(call_, channel_, sent_.count, sent_.type, result);
  }

 private:
  Channel* channel_;
  Call call_;
  Data sent_;
};

/// MPICH leaves this request's status empty, so only the bytes sent are known, and a wildcard stays
/// pending for good.
class StartExchange {
 public:
  StartExchange(Origin origin, Data sent, Envelope to, Envelope from, MPI_Request* request)
      : channel_(channel_to(to)), call_(origin), sent_(sent), request_(request) {
    post_send(call_, channel_, to.tag, Buffered::no, call_.operation(1));
    post_receive(call_, from, Pending::yes, call_.operation());
    call_.begin();
  }
  void finish(int result) {
    Operation& receive = call_.operation();
    if (result == MPI_SUCCESS && receive.awaits != Awaits::anyone) {
      track(call_, *request_, Request::Kind::plain, receive);
    } else {
      spoil(receive);
    }
    finish_send(call_, channel_, sent_.count, sent_.type, result);
    call_.end();
  }

 private:
  Channel* channel_;
  Call call_;
  Data sent_;
  MPI_Request* request_;
};

/// A probe that blocks, or one that polls and sets `flag`.
template <typename Timer>
class BasicProbe : public StatusOrOwn {
 public:
  BasicProbe(Origin origin, Envelope from, const int* flag, MPI_Status* status)
      : StatusOrOwn(status), call_(origin), communicator_(from.communicator), flag_(flag) {
    call_.operation() = probe_for(from);
    call_.begin({.operations = 1});
  }
  void finish(int result) {
    if (found_nothing(result)) {
      return;
    }
    if (result == MPI_SUCCESS && call_.operation().awaits == Awaits::anyone) {
      call_.operation() = probe_for(communicator_, *status());
    }
    call_.end();
  }

 protected:
  /// If so, it has ended the call.
  bool found_nothing([[maybe_unused]] int result) {
    if constexpr (std::is_same_v<Timer, Poll>) {
      if (result == MPI_SUCCESS && *flag_ == 0) {
        call_.fail();
        return true;
      }
    }
    return false;
  }

  Timer call_;
  MPI_Comm communicator_;
  const int* flag_;
};
using Probe = BasicProbe<Call>;
using PollProbe = BasicProbe<Poll>;

class PollMatch : public PollProbe {
 public:
  using PollProbe::PollProbe;
  void finish(int result) {
    if (found_nothing(result)) {
      return;
    }
    if (result == MPI_SUCCESS) {
      const Envelope from{status()->MPI_SOURCE, status()->MPI_TAG, communicator_};
      if (from.is_named()) {
        post_receive(call_, from, Pending::no, call_.operation());
      }
    }
    call_.end();
  }
};

class ReceiveMatched : public StatusOrOwn {
 public:
  ReceiveMatched(Origin origin, MPI_Status* status) : StatusOrOwn(status), call_(origin) {
    call_.begin();
  }
  void finish(int result) {
    call_.end();
    if (result == MPI_SUCCESS) {
      call_.add_bytes(bytes_in(*status()));
    }
  }

 private:
  Call call_;
};

class StartReceiveMatched {
 public:
  StartReceiveMatched(Origin origin, MPI_Request* request) : call_(origin), request_(request) {
    call_.begin();
  }
  void finish(int result) {
    if (result == MPI_SUCCESS) {
      track(call_, *request_, Request::Kind::receive, {});
    }
    call_.end();
  }

 private:
  Call call_;
  MPI_Request* request_;
};

}  // namespace laggard::mpi::inline LAGGARD_FLAVOUR
