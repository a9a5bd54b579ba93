#pragma once

// The ways from the benchmark to the MPI library. All messages are one integer.

#include <dlfcn.h>
#include <mpi.h>
#include <x86intrin.h>

#include <array>
#include <cstdint>
#include <vector>

// What a Fortran compiler calls for mpif.h and for `use mpi`.
extern "C" {
using Word = MPI_Fint;
void mpi_allreduce_(void*, void*, Word*, Word*, Word*, Word*, Word*);
void mpi_send_(void*, Word*, Word*, Word*, Word*, Word*, Word*);
void mpi_recv_(void*, Word*, Word*, Word*, Word*, Word*, Word*, Word*);
void mpi_isend_(void*, Word*, Word*, Word*, Word*, Word*, Word*, Word*);
void mpi_irecv_(void*, Word*, Word*, Word*, Word*, Word*, Word*, Word*);
void mpi_waitall_(Word*, Word*, Word*, Word*);
void mpi_test_(Word*, Word*, Word*, Word*);
void mpi_testany_(Word*, Word*, Word*, Word*, Word*, Word*);
}

namespace laggard::call_cost {

inline constexpr int kMany = 1000;

/// Calls as any program does, and so through whatever tool is loaded.
struct Linked {
  template <auto kFunction, typename... Arguments>
  static void call(const char* /*name*/, Arguments... arguments) {
    kFunction(arguments...);
  }
};

/// No tool replaces MPI_Get_library_version, so it leads to the library itself.
inline void* in_library(const char* name) {
  Dl_info place{};
  dladdr(dlsym(RTLD_NEXT, "PMPI_Get_library_version"), &place);
  return dlsym(dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name);
}

struct Bare {
  template <auto kFunction, typename... Arguments>
  static void call(const char* name, Arguments... arguments) {
    static decltype(kFunction) function = nullptr;
    if (function == nullptr) [[unlikely]] {
      function = reinterpret_cast<decltype(kFunction)>(in_library(name));
    }
    function(arguments...);
  }
};

/// The least that a tool which times every call must do.
struct Floor {
  static inline volatile std::uint64_t calls = 0;
  static inline volatile std::uint64_t cycles = 0;

  template <auto kFunction, typename... Arguments>
  [[gnu::noinline]] static void call(const char* name, Arguments... arguments) {
    const std::uint64_t enter = __rdtsc();
    Bare::call<kFunction>(name, arguments...);
    cycles = cycles + (__rdtsc() - enter);
    calls = calls + 1;
  }
};

/// What all routes work on. Requests and communicators are named by their index.
struct Handles {
  std::vector<MPI_Comm> communicators;
  std::vector<MPI_Request> idle_receives;
};

#define LAGGARD_CALL(function, ...) Way::template call<function>(#function, __VA_ARGS__)

template <typename Way>
class FromC {
 public:
  explicit FromC(Handles& handles) : handles_(handles) {}

  void allreduce(int team) {
    LAGGARD_CALL(MPI_Allreduce, &sent_, inbox_.data(), 1, MPI_INT, MPI_SUM, communicator(team));
  }
  void send(int peer, int team) {
    LAGGARD_CALL(MPI_Send, &sent_, 1, MPI_INT, peer, 0, communicator(team));
  }
  void receive(int peer, int team) {
    LAGGARD_CALL(MPI_Recv, inbox_.data(), 1, MPI_INT, peer, 0, communicator(team),
                 statuses_.data());
  }
  void start_send(int peer, int request) {
    LAGGARD_CALL(MPI_Isend, &sent_, 1, MPI_INT, peer, 0, communicator(0), &requests_[request]);
  }
  void start_receive(int peer, int request) {
    LAGGARD_CALL(MPI_Irecv, &inbox_[request], 1, MPI_INT, peer, 0, communicator(0),
                 &requests_[request]);
  }
  void wait_all(int count) { LAGGARD_CALL(MPI_Waitall, count, requests_.data(), statuses_.data()); }
  void test(int request) {
    LAGGARD_CALL(MPI_Test, &handles_.idle_receives[request], &flag_, statuses_.data());
  }
  void test_any(int count) {
    LAGGARD_CALL(MPI_Testany, count, handles_.idle_receives.data(), &index_, &flag_,
                 statuses_.data());
  }

 private:
  [[nodiscard]] MPI_Comm communicator(int team) const { return handles_.communicators[team]; }

  Handles& handles_;
  int sent_ = 1;
  int flag_ = 0;
  int index_ = 0;
  std::array<int, kMany> inbox_{};
  std::array<MPI_Request, kMany> requests_{};
  std::array<MPI_Status, kMany> statuses_{};
};

class FromFortran {
 public:
  explicit FromFortran(const Handles& handles) {
    for (int index = 0; index < kMany; ++index) {
      communicators_[index] = MPI_Comm_c2f(handles.communicators[index]);
      idle_receives_[index] = MPI_Request_c2f(handles.idle_receives[index]);
    }
  }

  void allreduce(int team) {
    mpi_allreduce_(&one_, inbox_.data(), &one_, &type_, &sum_, &communicators_[team], &error_);
  }
  void send(int peer, int team) {
    mpi_send_(&one_, &one_, &type_, &peer, &tag_, &communicators_[team], &error_);
  }
  void receive(int peer, int team) {
    mpi_recv_(inbox_.data(), &one_, &type_, &peer, &tag_, &communicators_[team], statuses_.data(),
              &error_);
  }
  void start_send(int peer, int request) {
    mpi_isend_(&one_, &one_, &type_, &peer, &tag_, communicators_.data(), &requests_[request],
               &error_);
  }
  void start_receive(int peer, int request) {
    mpi_irecv_(&inbox_[request], &one_, &type_, &peer, &tag_, communicators_.data(),
               &requests_[request], &error_);
  }
  void wait_all(int count) { mpi_waitall_(&count, requests_.data(), statuses_.data(), &error_); }
  void test(int request) { mpi_test_(&idle_receives_[request], &flag_, statuses_.data(), &error_); }
  void test_any(int count) {
    mpi_testany_(&count, idle_receives_.data(), &index_, &flag_, statuses_.data(), &error_);
  }

 private:
  Word one_ = 1;
  Word tag_ = 0;
  Word type_ = MPI_Type_c2f(MPI_INT);
  Word sum_ = MPI_Op_c2f(MPI_SUM);
  Word flag_ = 0;
  Word index_ = 0;
  Word error_ = 0;
  std::array<Word, kMany> communicators_{};
  std::array<Word, kMany> idle_receives_{};
  std::array<Word, kMany> inbox_{};
  std::array<Word, kMany> requests_{};
  std::array<Word, kMany * sizeof(MPI_Status) / sizeof(Word)> statuses_{};
};

}  // namespace laggard::call_cost
