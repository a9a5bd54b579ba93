#include "sampler/mpi/completion.hpp"

namespace laggard::mpi::inline LAGGARD_FLAVOUR {

std::uint64_t* make_room(std::vector<std::uint64_t>& words, std::size_t count) {
  words.resize(std::max(words.size(), count));
  return words.data();
}

// The loop is vectorised, and in programs that poll many requests it is most of the wrapper's cost.
__attribute__((target_clones("avx2", "default"))) static void copy_vectorised(
    const MPI_Request* __restrict requests, std::size_t count, std::uint64_t* __restrict handles) {
  copy_handles(requests, count, handles);
}

void copy_many_handles(const MPI_Request* requests, std::size_t count, std::uint64_t* handles) {
  copy_vectorised(requests, count, handles);
}

void note_completed(const Operation& operation) {
  this_thread.scratch->completed.push_back(operation);
}

void forget_freed(const Call& call, std::span<const std::uint64_t> handles,
                  const MPI_Request* requests) {
  note_trouble(segment::Trouble::inexact_numbers);
  for (std::size_t index = 0; index < handles.size(); ++index) {
    if (handles[index] != 0 && !is_under_way(requests[index])) {
      if (Request* const request = find_request(call, handles[index])) {
        remove_request(handles[index], *request);
      }
    }
  }
}

}  // namespace laggard::mpi::inline LAGGARD_FLAVOUR
