// Pauses, and the functions behind include/laggard.h. Regions belong to the rank, not to a thread.

#include "sampler/runtime/phases.hpp"

#include <algorithm>
#include <string>
#include <string_view>

#include "sampler/runtime/polls.hpp"
#include "sampler/runtime/warning.hpp"
#include "sampler/stacks/sampling.hpp"

namespace laggard::runtime {
namespace {

using segment::Region;
using segment::RegionClock;

constexpr std::size_t kMaxDepth = 64;
constexpr std::string_view kStepName = "time step";

/// A region that did not fit in the table is open as entry 0.
std::array<std::uint16_t, kMaxDepth> open_regions;
std::size_t depth = 0;
std::size_t depth_beyond_limit = 0;

Region& region_at(std::size_t index) {
  return this_rank.segment->regions[index];
}

RegionClock region_clock() {
  const segment::Header& shared = header();
  const Cycles now = shared.paused_since != 0 ? shared.paused_since : read_cycles();
  RegionClock clock{now - shared.start - shared.paused_cycles, 0};
  for (std::uint32_t index = 0; index < peek(shared.thread_count); ++index) {
    const ThreadSlot& thread = this_rank.segment->threads[index];
    clock.in_mpi += peek(thread.all_cycles) - peek(thread.sites[segment::kUncountedSite].cycles);
  }
  return clock;
}

std::uint16_t index_of_region(std::string_view name) {
  name = name.substr(0, sizeof(Region::name) - 1);
  const std::uint32_t count = header().region_count;
  for (std::uint32_t index = 1; index < count; ++index) {
    if (name == region_at(index).name.data()) {
      return index;
    }
  }
  if (count == segment::kMaxRegions) {
    note_trouble(segment::Trouble::too_many_regions);
    return 0;
  }
  copy_text(name, region_at(count).name);
  publish(header().region_count, count + 1);
  return count;
}

void enter_region(std::uint16_t index) {
  if (depth == kMaxDepth) {
    ++depth_beyond_limit;
    region_at(index).is_spoilt = 1;
    note_trouble(segment::Trouble::too_many_regions);
    return;
  }
  open_regions[depth++] = index;
  Region& region = region_at(index);
  region.visits += header().paused_since == 0 ? 1 : 0;
  if (region.open_visits++ == 0) {
    region.at_entry = region_clock();
  }
}

void leave_innermost_region() {
  Region& region = region_at(open_regions[--depth]);
  if (--region.open_visits == 0) {
    const RegionClock now = region_clock();
    region.total.elapsed += now.elapsed - region.at_entry.elapsed;
    region.total.in_mpi += now.in_mpi - region.at_entry.in_mpi;
  }
}

void spoil(std::uint16_t index, const std::string& fault) {
  static bool has_warned = false;
  region_at(index).is_spoilt = 1;
  note_trouble(segment::Trouble::misnested_regions);
  if (!has_warned) {
    has_warned = true;
    warn_once("region \"" + std::string(region_at(index).name.data()) + "\" " + fault +
              "; regions that are not properly nested get no figures");
  }
}

bool is_step(std::uint16_t index) {
  return region_at(index).name.data() == kStepName;
}

void leave_region(std::uint16_t index) {
  if (depth_beyond_limit > 0) {
    --depth_beyond_limit;
    return;
  }
  if (region_at(index).open_visits == 0) {
    spoil(index, "was ended without being begun");
    return;
  }
  while (open_regions[depth - 1] != index) {
    // The last time step has no mark of its own for its end.
    if (const std::uint16_t inner = open_regions[depth - 1]; !is_step(inner)) {
      spoil(inner,
            "was still open at the end of \"" + std::string(region_at(index).name.data()) + "\"");
    }
    leave_innermost_region();
  }
  leave_innermost_region();
}

bool is_running() {
  return this_rank.segment != nullptr && peek(header().life) == segment::Life::running;
}

/// Applies a change so that the agent sees all of it or none.
template <typename Change>
void change_phases(const Change& change) {
  if (!is_running()) {
    return;
  }
  end_polling();
  const RankLock lock(this_rank.mutex);
  segment::Header& shared = header();
  publish(shared.region_version, shared.region_version + 1);
  std::atomic_thread_fence(std::memory_order_release);
  change();
  publish(shared.current_region, depth == 0 ? 0 : open_regions[depth - 1]);
  publish(shared.region_version, shared.region_version + 1);
}

}  // namespace

void set_paused(bool is_paused) {
  change_phases([&] {
    segment::Header& shared = header();
    if (is_paused == (shared.paused_since != 0)) {
      return;
    }
    const Cycles now = read_cycles();
    shared.paused_cycles += is_paused ? 0 : now - shared.paused_since;
    shared.paused_since = is_paused ? now : 0;
    count_at_sites(!is_paused);
    stacks::set_paused(is_paused);
  });
}

#pragma GCC visibility push(default)
extern "C" {

void laggard_sampler_begin(const char* name, std::size_t length) {
  change_phases([&] { enter_region(index_of_region({name, length})); });
}

void laggard_sampler_end(const char* name, std::size_t length) {
  change_phases([&] { leave_region(index_of_region({name, length})); });
}

void laggard_sampler_step() {
  change_phases([] {
    const std::uint16_t step = index_of_region(kStepName);
    if (region_at(step).open_visits > 0) {
      leave_region(step);
    }
    enter_region(step);
  });
}

double laggard_sampler_load_balance() {
  const double ratio = is_running() ? peek(header().load_balance) : 0;
  return ratio > 0 ? ratio : -1;
}
}
#pragma GCC visibility pop

}  // namespace laggard::runtime
