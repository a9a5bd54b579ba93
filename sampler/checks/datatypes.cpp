#include "sampler/checks/datatypes.hpp"

#include <array>
#include <string_view>
#include <vector>

#include "sampler/checks/arguments.hpp"

namespace laggard::checks::inline LAGGARD_FLAVOUR {
namespace {

struct Envelope {
  int integers = 0;
  int addresses = 0;
  int types = 0;
  int combiner = MPI_COMBINER_NAMED;
  bool has_large_counts = false;
};

Envelope envelope_of(MPI_Datatype type) {
  Envelope envelope;
#if MPI_VERSION >= 4
  // The classic query is an error on a type that was made with large counts.
  std::array<MPI_Count, 4> counts{};
  LAGGARD_REAL(PMPI_Type_get_envelope_c)
  (type, &counts[0], &counts[1], &counts[2], &counts[3], &envelope.combiner);
  envelope.has_large_counts = counts[2] > 0;
  if (envelope.has_large_counts) {
    return envelope;
  }
#endif
  LAGGARD_REAL(PMPI_Type_get_envelope)
  (type, &envelope.integers, &envelope.addresses, &envelope.types, &envelope.combiner);
  return envelope;
}

std::string name_of_basic(MPI_Datatype type) {
  std::array<char, MPI_MAX_OBJECT_NAME + 1> text{};
  int length = 0;
  LAGGARD_REAL(PMPI_Type_get_name)(type, text.data(), &length);
  const std::string_view name = text.data();
  const bool is_pair = name.starts_with("MPI_2") ||
                       (name.ends_with("_INT") && name != "MPI_INT" && name != "MPI_LONG_LONG_INT");
  const bool is_untyped = name == "MPI_BYTE" || name == "MPI_PACKED" || !name.starts_with("MPI_");
  return is_pair || is_untyped ? "" : std::string(name);
}

std::string element_of_type(MPI_Datatype type) {
  const Envelope envelope = envelope_of(type);
  if (envelope.combiner == MPI_COMBINER_NAMED) {
    return name_of_basic(type);
  }
  if (envelope.has_large_counts || envelope.types == 0) {
    return "";
  }
  std::vector<int> integers(envelope.integers + 1);
  std::vector<MPI_Aint> addresses(envelope.addresses + 1);
  std::vector<MPI_Datatype> parts(envelope.types);
  LAGGARD_REAL(PMPI_Type_get_contents)
  (type, envelope.integers, envelope.addresses, envelope.types, integers.data(), addresses.data(),
   parts.data());
  std::string element = element_of_type(parts.front());
  for (MPI_Datatype& part : parts) {
    if (&part != parts.data() && !element.empty() && element_of_type(part) != element) {
      element.clear();
    }
    if (is_derived(part)) {
      LAGGARD_REAL(PMPI_Type_free)(&part);
    }
  }
  return element;
}

}  // namespace

bool is_derived(MPI_Datatype type) {
  // Fortran's parameterised types have no parts, and count as predefined.
  const Envelope envelope = envelope_of(type);
  return envelope.types > 0 || envelope.has_large_counts;
}

Data data_at(const Call& call, std::size_t index) {
  return {.buffer = argument<const void*>(call, index),
          .count = argument<std::int64_t>(call, index + 1),
          .type = argument<MPI_Datatype>(call, index + 2)};
}

std::string problem_with(const Data& data) {
  if (data.count < 0) {
    return "the count is " + std::to_string(data.count);
  }
  if (data.count == 0) {
    return "";
  }
  if (data.type == MPI_DATATYPE_NULL || data.type == MPI_Datatype{}) {
    return "the datatype is null";
  }
  // A derived type may hold absolute addresses, for use with MPI_BOTTOM.
  if (data.buffer == nullptr && envelope_of(data.type).combiner == MPI_COMBINER_NAMED) {
    return "the buffer is null";
  }
  return "";
}

std::int64_t size_of(const Data& data) {
  MPI_Count size = 0;
  if (data.count > 0) {
    LAGGARD_REAL(PMPI_Type_size_x)(data.type, &size);
  }
  return size * data.count;
}

Bytes bytes_of(const Data& data) {
  const std::int64_t size = size_of(data);
  if (size == 0) {
    return {};
  }
  MPI_Count lower = 0;
  MPI_Count stride = 0;
  MPI_Count offset = 0;
  MPI_Count span = 0;
  LAGGARD_REAL(PMPI_Type_get_extent_x)(data.type, &lower, &stride);
  LAGGARD_REAL(PMPI_Type_get_true_extent_x)(data.type, &offset, &span);
  if (span * data.count != size || (data.count > 1 && stride != span)) {
    return {};
  }
  const std::uintptr_t begin = to_word(data.buffer) + offset;
  return {begin, begin + size};
}

std::string element_of(const Data& data) {
  return size_of(data) == 0 ? "" : element_of_type(data.type);
}

}  // namespace laggard::checks::inline LAGGARD_FLAVOUR
