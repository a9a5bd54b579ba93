#include "sampler/stacks/handler/counter_set.hpp"

#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include <algorithm>

#include "sampler/stacks/handler/state.hpp"

namespace laggard::stacks {

std::uint64_t perf_event_id(int descriptor) {
  std::uint64_t id = 0;
  return ioctl(descriptor, PERF_EVENT_IOC_ID, &id) == 0 ? id : 0;
}

bool CounterSet::owns_its_descriptors() const {
  return std::all_of(
      descriptors.begin(), descriptors.begin() + descriptor_count,
      [](const Descriptor& own) { return perf_event_id(own.number) == own.event_id; });
}

std::array<float, kCounterSlots> CounterSet::take_counts() {
  std::array<float, kCounterSlots> counts{};
  if (read == nullptr) {
    if (process.area->rank.running_counters.load(std::memory_order_relaxed) != 0) {
      report(Trouble::threads_without_counters);
    }
    return counts;
  }
  std::array<long long, kCounterSlots> values{};
  if (!owns_its_descriptors() || read(event_set, values.data()) != 0) {
    // Counts of a part of the run would pass for those of the whole.
    process.area->rank.running_counters.store(0, std::memory_order_relaxed);
    report(Trouble::counters_closed);
    read = nullptr;
    return counts;
  }
  for (std::size_t event = 0; event < event_count; ++event) {
    counts[slots[event]] = static_cast<float>(values[event] - previous[event]);
  }
  previous = values;
  return counts;
}

}  // namespace laggard::stacks
