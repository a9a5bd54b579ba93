#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "sampler/stacks/stack_area.hpp"

namespace laggard::stacks {

/// A thread's running PAPI events. All zeros means that it has none.
struct CounterSet {
  struct Descriptor {
    int number;
    std::uint64_t event_id;
  };
  int (*read)(int event_set, long long* values);  ///< PAPI_read
  int event_set;
  std::size_t event_count;
  std::array<std::uint8_t, kCounterSlots> slots;  ///< each event's place in the requested list
  std::array<long long, kCounterSlots> previous;
  std::size_t descriptor_count;
  std::array<Descriptor, 4 * kCounterSlots> descriptors;  ///< a preset may need several

  /// A program may close all descriptors, and PAPI would then read or close its files.
  [[nodiscard]] bool owns_its_descriptors() const;

  /// The counts since the previous call, by slot.
  std::array<float, kCounterSlots> take_counts();
};

/// The kernel's id of the perf event behind a descriptor; 0 if it is anything else.
std::uint64_t perf_event_id(int descriptor);

}  // namespace laggard::stacks
