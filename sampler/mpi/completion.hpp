#pragma once

// The actions of MPI_Wait*, with `Call` as their timer, and of MPI_Test*, with `Poll`.

#include <type_traits>

#include "sampler/mpi/messages.hpp"

namespace laggard::mpi::inline LAGGARD_FLAVOUR {

[[gnu::cold]] std::uint64_t* make_room(std::vector<std::uint64_t>& words, std::size_t count);
[[gnu::cold]] void note_completed(const Operation& operation);

/// After an error: forgets the requests that MPI has freed, whatever became of them.
[[gnu::cold]] void forget_freed(const Call& call, std::span<const std::uint64_t> handles,
                                const MPI_Request* requests);

[[gnu::always_inline]] inline void copy_handles(const MPI_Request* requests, std::size_t count,
                                                std::uint64_t* handles) {
  const CompleteRequests complete = complete_requests;
  for (std::size_t index = 0; index < count; ++index) {
    handles[index] = complete.holds(requests[index]) ? 0 : to_word(requests[index]);
  }
}

inline constexpr std::uint32_t kManyHandles = 16;
void copy_many_handles(const MPI_Request* requests, std::size_t count, std::uint64_t* handles);

template <typename Timer>
class Completion {
 protected:
  Completion(Origin origin, int count, const MPI_Request* requests, bool ends_with_any)
      : call_(origin), requests_(requests), count_(requests != nullptr && count > 0 ? count : 0) {
    // MPI overwrites the handles of the requests that it completes.
    handles_ = count_ <= segment::kMaxAwaitedRequests
                   ? call_.thread().request_handles.data()
                   : make_room(this_thread.scratch->request_handles, count_);
    if (count_ < kManyHandles) [[likely]] {
      copy_handles(requests, count_, handles_);
    } else {
      copy_many_handles(requests, count_, handles_);
    }
    call_.begin({.requests = count_, .ends_with_any = ends_with_any});
  }

  /// `list` is told how to complete a request. `has_found` says whether a poll found any.
  template <typename HasFound, typename List>
  void finish_with(int result, const HasFound& has_found, const List& list) {
    if (result != MPI_SUCCESS) [[unlikely]] {
      forget_freed(call_, {handles_, count_}, requests_);
      call_.end();
      return;
    }
    if constexpr (std::is_same_v<Timer, Poll>) {
      if (!has_found()) [[likely]] {
        call_.fail();
        return;
      }
    }
    const Cycles exit = read_cycles();
    const bool is_logged = call_.may_span_tick(exit);
    list([&](int index, const MPI_Status& status) { complete(index, status, is_logged); });
    call_.end(exit);
  }

  [[nodiscard]] MPI_Status* statuses_or_own(MPI_Status* given) const {
    if (given != MPI_STATUSES_IGNORE) {
      return given;
    }
    std::vector<std::uint64_t>& room = this_thread.scratch->statuses;
    const std::size_t words = count_ * ((sizeof(MPI_Status) + 7) / 8);
    return reinterpret_cast<MPI_Status*>(words < room.size() ? room.data()
                                                             : make_room(room, words + 1));
  }

  [[nodiscard]] int count() const { return static_cast<int>(count_); }

 private:
  void complete(std::uint32_t index, const MPI_Status& status, bool is_logged) {
    if (index >= count_ || handles_[index] == 0) {
      return;
    }
    Request* const request = find_request(call_, handles_[index]);
    if (request == nullptr || request->is_active == 0) [[unlikely]] {
      if (is_logged && request == nullptr) {
        note_completed(segment::kUnknownOperation);
      }
      return;
    }
    if (request->kind == Request::Kind::receive ||
        request->kind == Request::Kind::persistent_receive) {
      finish_receive(call_.thread(), request->operation, status,
                     {request->site, request->posted, Pending::yes});
      call_.thread().sites[request->site].bytes += was_cancelled(status) ? 0 : bytes_in(status);
    }
    if (is_logged) [[unlikely]] {
      note_completed(request->operation);
    }
    if (request->is_persistent()) {
      request->is_active = 0;
    } else {
      remove_request(handles_[index], *request);
    }
  }

  Timer call_;
  const MPI_Request* requests_;
  std::uint32_t count_;
  std::uint64_t* handles_;
};

template <typename Timer>
class CompleteOne : public StatusOrOwn, Completion<Timer> {
 public:
  CompleteOne(Origin origin, const MPI_Request* request, const int* flag, MPI_Status* status)
      : StatusOrOwn(status), Completion<Timer>(origin, 1, request, false), flag_(flag) {}
  void finish(int result) {
    this->finish_with(
        result, [&] { return *flag_ != 0; }, [&](const auto& complete) { complete(0, *status()); });
  }

 private:
  const int* flag_;
};

template <typename Timer>
class CompleteAny : public StatusOrOwn, Completion<Timer> {
 public:
  CompleteAny(Origin origin, int count, const MPI_Request* requests, const int* index,
              const int* flag, MPI_Status* status)
      : StatusOrOwn(status),
        Completion<Timer>(origin, count, requests, count > 1),
        index_(index),
        flag_(flag) {}
  void finish(int result) {
    this->finish_with(
        result, [&] { return *flag_ != 0; },
        [&](const auto& complete) { complete(*index_, *status()); });
  }

 private:
  const int* index_;
  const int* flag_;
};

template <typename Timer>
class CompleteAll : Completion<Timer> {
 public:
  CompleteAll(Origin origin, int count, const MPI_Request* requests, const int* flag,
              MPI_Status* statuses)
      : Completion<Timer>(origin, count, requests, false),
        flag_(flag),
        statuses_(this->statuses_or_own(statuses)) {}
  [[nodiscard]] MPI_Status* status() const { return statuses_; }
  void finish(int result) {
    this->finish_with(
        result, [&] { return *flag_ != 0; },
        [&](const auto& complete) {
          for (int index = 0; index < this->count(); ++index) {
            complete(index, statuses_[index]);
          }
        });
  }

 private:
  const int* flag_;
  MPI_Status* statuses_;
};

template <typename Timer>
class CompleteSome : Completion<Timer> {
 public:
  CompleteSome(Origin origin, int count, const MPI_Request* requests, const int* completed,
               const int* indexes, MPI_Status* statuses)
      : Completion<Timer>(origin, count, requests, count > 1),
        completed_(completed),
        indexes_(indexes),
        statuses_(this->statuses_or_own(statuses)) {}
  [[nodiscard]] MPI_Status* status() const { return statuses_; }
  void finish(int result) {
    this->finish_with(
        result, [&] { return *completed_ != 0; },
        [&](const auto& complete) {
          for (int found = 0; found < *completed_; ++found) {
            complete(indexes_[found], statuses_[found]);
          }
        });
  }

 private:
  const int* completed_;
  const int* indexes_;
  MPI_Status* statuses_;
};

/// A poll that leaves the request as it is.
class PollRequest {
 public:
  PollRequest(Origin origin, MPI_Request request, const int* flag) : call_(origin), flag_(flag) {
    call_.operation() =
        this_rank.segment->requests.operation_of(is_under_way(request) ? to_word(request) : 0);
    call_.begin({.operations = 1});
  }
  void finish(int result) { call_.finish(result != MPI_SUCCESS || *flag_ != 0); }

 private:
  Poll call_;
  const int* flag_;
};

}  // namespace laggard::mpi::inline LAGGARD_FLAVOUR
