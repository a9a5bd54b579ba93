#pragma once

// The actions that start and end a rank. They run for every call, nested and uncounted ones too.

#include <optional>

#include "sampler/mpi/admission.hpp"
#include "sampler/mpi/collectives.hpp"

namespace laggard::mpi::inline LAGGARD_FLAVOUR {

/// MPI_Init and MPI_Init_thread, or with a session MPI_Session_init.
class Initialise {
 public:
  explicit Initialise(Origin origin, const MPI_Session* session = nullptr);
  void finish(int result);

 private:
  void start_world();
  void start_session();

  const MPI_Session* session_;
  std::optional<PassThrough> inside_sampler_;  ///< empty if the call is not to be acted on
};

class Finalize {
 public:
  explicit Finalize(Origin origin);
  void finish(int result);

 private:
  std::optional<Collective> collective_;
};

void finalize_session(const MPI_Session* session);

void note_abort(int code);

void control(const Origin& origin, int level);

/// Tells the checks before the program frees an object.
template <typename Handle>
void release(checks::Object object, const Handle* handle) {
  if (handle != nullptr && this_rank.is_counting) {
    checks::releasing(object, to_word(*handle));
  }
}

}  // namespace laggard::mpi::inline LAGGARD_FLAVOUR
