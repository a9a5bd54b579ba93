#pragma once

// What the wrappers of OpenSHMEM's calls do. Each action lives for as long as the library's call.
// There are some 800 wrappers, so the work is kept out of line.

#include <cstdint>
#include <optional>

#include "sampler/mpi/lifecycle.hpp"
#include "sampler/runtime/marks.hpp"

namespace laggard::shmem {

using runtime::Direction;
using runtime::Origin;

/// Counted and timed, unless the call is nested or lies outside the measured run.
class Measured {
 public:
  explicit Measured(const Origin& origin);
  ~Measured();
  Measured(const Measured&) = delete;
  Measured& operator=(const Measured&) = delete;

 protected:
  struct NotBegun {};
  Measured(const Origin& origin, NotBegun);

  std::optional<runtime::Call> call_;
};

class Access : Measured {
 public:
  Access(const Origin& origin, Direction direction, const void* remote, std::uint64_t bytes,
         int pe);
  ~Access();
  Access(const Access&) = delete;
  Access& operator=(const Access&) = delete;
};

/// It waits for the targets of the accesses since the last one, or since a barrier.
class Quiet : Measured {
 public:
  explicit Quiet(const Origin& origin);
};

enum class Pattern : std::uint8_t { barrier, all_to_all, broadcast, memory };

struct ActiveSet {
  int start;
  int log_stride;
  int size;
};

class Collective : Measured {
 public:
  /// Over all PEs.
  Collective(const Origin& origin, Pattern pattern);
  /// `root` counts within the set.
  Collective(const Origin& origin, Pattern pattern, ActiveSet set, int root, std::uint64_t bytes);
};

class WaitUntil : Measured {
 public:
  WaitUntil(const Origin& origin, const void* variable);
};

class SetLock : Measured {
 public:
  SetLock(const Origin& origin, const void* lock);
  ~SetLock();
  SetLock(const SetLock&) = delete;
  SetLock& operator=(const SetLock&) = delete;

 private:
  runtime::Remote lock_;
};

class ClearLock : Measured {
 public:
  ClearLock(const Origin& origin, const void* lock);
};

class Test {
 public:
  Test(const Origin& origin, const void* variable);
  int finish(int is_true);

 private:
  std::optional<runtime::Poll> poll_;
};

class TestLock {
 public:
  TestLock(const Origin& origin, const void* lock);
  int finish(int was_taken);

 private:
  std::optional<runtime::Poll> poll_;
  runtime::Remote lock_;
};

class Start {
 public:
  explicit Start(const Origin& origin);
  ~Start();
  Start(const Start&) = delete;
  Start& operator=(const Start&) = delete;

 private:
  bool starts_rank_;
  mpi::Initialise initialise_;
  std::optional<runtime::PassThrough> inside_library_;
};

/// Open MPI's shmem_finalize finalizes MPI too, whoever started it.
class Finish {
 public:
  explicit Finish(const Origin& origin) : finalize_(origin) {}
  ~Finish() { finalize_.finish(MPI_SUCCESS); }
  Finish(const Finish&) = delete;
  Finish& operator=(const Finish&) = delete;

 private:
  mpi::Finalize finalize_;
};

struct Abort {
  Abort(const Origin& origin, int status);
};

}  // namespace laggard::shmem
