#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "sampler/checks/hooks.hpp"

namespace laggard::checks::inline LAGGARD_FLAVOUR {

/// Whether it has to be freed.
bool is_derived(MPI_Datatype type);

/// A buffer as a call describes it.
struct Data {
  const void* buffer = nullptr;
  std::int64_t count = 0;
  MPI_Datatype type{};
};

/// The three arguments from `index` on.
Data data_at(const Call& call, std::size_t index);

struct Bytes {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;

  [[nodiscard]] bool overlaps(const Bytes& other) const {
    return std::max(begin, other.begin) < std::min(end, other.end);
  }
};

/// Why no call may use this buffer; empty if it may. The functions below need a valid one.
std::string problem_with(const Data& data);

std::int64_t size_of(const Data& data);

/// Empty unless the data lies in one piece, since buffers with gaps may interleave.
Bytes bytes_of(const Data& data);

/// The one basic type that the data is made of; empty if there is no data, if the types are mixed,
/// or if programs use it for data of any type, as with MPI_BYTE.
std::string element_of(const Data& data);

}  // namespace laggard::checks::inline LAGGARD_FLAVOUR
