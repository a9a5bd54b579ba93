#pragma once

// The actions of calls that are counted and timed, but not matched with another rank's.

#include "sampler/mpi/point_to_point.hpp"

namespace laggard::mpi::inline LAGGARD_FLAVOUR {

/// Its time is transfer.
class Timed {
 public:
  explicit Timed(Origin origin, Data data = {}) : call_(origin), data_(data) { call_.begin(); }
  void finish(int result) {
    call_.end();
    if (result == MPI_SUCCESS) {
      call_.add_bytes(data_.bytes());
    }
  }

 protected:
  Call call_;

 private:
  Data data_;
};

class StartTimed : public Timed {
 public:
  StartTimed(Origin origin, Data data, MPI_Request* request)
      : Timed(origin, data), request_(request) {}
  void finish(int result) {
    if (result == MPI_SUCCESS) {
      track(call_, *request_, Request::Kind::plain, {});
    }
    Timed::finish(result);
  }

 private:
  MPI_Request* request_;
};

/// It may wait for another rank in a way that no counter shows, so its time is unattributed.
class Unattributed {
 public:
  explicit Unattributed(Origin origin) : call_(origin) {
    call_.operation() = segment::kUnknownOperation;
    call_.begin({.operations = 1});
  }
  void finish(int /*result*/) { call_.end(); }

 private:
  Call call_;
};

}  // namespace laggard::mpi::inline LAGGARD_FLAVOUR
