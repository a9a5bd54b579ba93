#pragma once

// The actions of one-sided calls that both sides make. A window is listed like a communicator.

#include "sampler/mpi/collectives.hpp"

namespace laggard::mpi::inline LAGGARD_FLAVOUR {

class MakeWindow : public Collective {
 public:
  MakeWindow(Origin origin, MPI_Comm communicator, const MPI_Win* made);
  void finish(int result);

 private:
  const MPI_Win* made_;
};

/// A collective on the window; with Wait::at_window, its release.
class OnWindow {
 public:
  OnWindow(Origin origin, const MPI_Win* window, Wait wait);
  void finish(int /*result*/) { call_.end(); }

 private:
  Call call_;
};

enum class EpochStep : std::uint8_t { post, start, complete, wait };

/// General active-target synchronisation. `group` matters only to the first two steps.
class Epoch {
 public:
  Epoch(Origin origin, EpochStep step, MPI_Group group, MPI_Win window);
  void finish(int /*result*/) { call_.end(); }

 private:
  Call call_;
};

class PollEpoch {
 public:
  PollEpoch(Origin origin, MPI_Win window, const int* flag);
  void finish(int result) { call_.finish(result != MPI_SUCCESS || *flag_ != 0); }

 private:
  Poll call_;
  const int* flag_;
};

}  // namespace laggard::mpi::inline LAGGARD_FLAVOUR
