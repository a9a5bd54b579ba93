#pragma once

// The actions that make, start, cancel and free requests.

#include "sampler/mpi/point_to_point.hpp"

namespace laggard::mpi::inline LAGGARD_FLAVOUR {

class PrepareMessage {
 public:
  PrepareMessage(Origin origin, Request::Kind kind, Data data, Envelope envelope,
                 MPI_Request* request);
  void finish(int result);

 private:
  Call call_;
  Request::Kind kind_;
  Data data_;
  Envelope envelope_;
  MPI_Request* request_;
};

struct PrepareSend : PrepareMessage {
  PrepareSend(Origin origin, Data data, Envelope to, Buffered buffered, MPI_Request* request)
      : PrepareMessage(origin,
                       buffered == Buffered::yes ? Request::Kind::persistent_buffered_send
                                                 : Request::Kind::persistent_send,
                       data, to, request) {}
};

struct PrepareReceive : PrepareMessage {
  PrepareReceive(Origin origin, Envelope from, MPI_Request* request)
      : PrepareMessage(origin, Request::Kind::persistent_receive, {}, from, request) {}
};

class Start {
 public:
  Start(Origin origin, int count, const MPI_Request* requests);
  void finish(int result);

 private:
  void start(Request& request);

  Call call_;
};

class Cancel {
 public:
  Cancel(Origin origin, const MPI_Request* request);
  void finish(int /*result*/) { call_.end(); }

 private:
  Call call_;
};

class FreeRequest {
 public:
  FreeRequest(Origin origin, const MPI_Request* request);
  void finish(int /*result*/) { call_.end_quickly(); }

 private:
  Call call_;
};

}  // namespace laggard::mpi::inline LAGGARD_FLAVOUR
