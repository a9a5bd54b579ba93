#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "sampler/checks/hooks.hpp"

namespace laggard::checks::inline LAGGARD_FLAVOUR {

template <typename Value>
Value from_word(std::uint64_t word) {
  if constexpr (std::is_pointer_v<Value>) {
    return reinterpret_cast<Value>(word);
  } else {
    return static_cast<Value>(word);
  }
}

/// The standard fixes every call's order of arguments.
template <typename Value>
Value argument(const Call& call, std::size_t index) {
  return from_word<Value>(call.arguments[index]);
}

/// The index of the last parameter of this type, spelled without const and spaces: "MPI_Comm*".
std::optional<std::size_t> last_of_type(const Call& call, std::string_view type);
std::optional<std::size_t> index_of_name(const Call& call, std::string_view name);

/// Without the suffix of a large-count form.
std::string_view plain_name(const Call& call);

/// "count=4, datatype=MPI_INT, dest=9, tag=0, comm=MPI_COMM_WORLD". It follows no pointer.
std::string describe_arguments(const Call& call);

}  // namespace laggard::checks::inline LAGGARD_FLAVOUR
