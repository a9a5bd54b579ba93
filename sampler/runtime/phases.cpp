// Pauses, and the functions behind laggard.h. Regions belong to the rank, not to a thread. One name
// is a different region inside each other region, so that they form a tree.

#include "sampler/runtime/phases.hpp"

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "sampler/runtime/polls.hpp"
#include "sampler/stacks/sampling.hpp"

namespace laggard::runtime {
namespace {

using segment::Region;
using segment::RegionClock;

constexpr std::size_t kMaxDepth = 1024;
constexpr std::string_view kStepName = "time step";

/// A begin that awaits its end.
struct Visit {
  std::uint16_t region;     ///< 0 if it did not fit in the table
  std::uint16_t innermost;  ///< differs from `region` when that recurses, or did not fit
  std::uint64_t repeats;    ///< of the same begin, directly after it
};

std::array<Visit, kMaxDepth> visits;
std::size_t depth = 0;
bool has_lost_track = false;

Region& region_at(std::size_t index) {
  return this_rank.segment->regions[index];
}

std::string_view name_of(std::uint16_t index) {
  return region_at(index).name.data();
}

std::uint16_t innermost_region() {
  return depth == 0 ? 0 : visits[depth - 1].innermost;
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

/// The region of this name directly inside the innermost one; 0 if there is no room for it.
std::uint16_t child_region(std::string_view name) {
  const std::uint16_t parent = innermost_region();
  const std::uint32_t count = header().region_count;
  for (std::uint32_t index = parent + 1; index < count; ++index) {
    if (region_at(index).parent == parent && name == name_of(index)) {
      return index;
    }
  }
  if (count == segment::kMaxRegions) {
    note_trouble(segment::Trouble::too_many_regions);
    return 0;
  }
  region_at(count).parent = parent;
  copy_text(name, region_at(count).name);
  publish(header().region_count, count + 1);
  return count;
}

/// The depth just inside the innermost open visit of this name; 0 if there is none.
std::size_t depth_of(std::string_view name) {
  std::size_t level = depth;
  while (level > 0 && name_of(visits[level - 1].region) != name) {
    --level;
  }
  return level;
}

std::string quoted(std::string_view name) {
  return '"' + std::string(name) + '"';
}

/// Only the first fault is told, as the later ones mostly follow from it.
void spoil(std::uint16_t index, const std::string& fault) {
  region_at(index).is_spoilt = 1;
  if (header().region_fault[0] == '\0') {
    copy_text("Region " + fault + ". Regions that are not properly nested have no figures.",
              header().region_fault);
  }
}

void push_visit(std::uint16_t region, std::uint16_t innermost) {
  if (depth < kMaxDepth) {
    visits[depth++] = {region, innermost, 0};
    return;
  }
  has_lost_track = true;
  const std::string fault = quoted(name_of(innermost_region())) + " or one around it keeps being " +
                            "begun without being ended";
  for (std::uint32_t index = 1; index < header().region_count; ++index) {
    spoil(index, fault);
  }
}

void enter_region(std::string_view name) {
  const std::uint16_t index = child_region(name);
  push_visit(index, index == 0 ? innermost_region() : index);
  Region& region = region_at(index);
  region.visits += header().paused_since == 0 ? 1 : 0;
  region.at_entry = region_clock();
  region.is_open = 1;
}

void pop_visit() {
  const Visit visit = visits[--depth];
  if (visit.innermost != innermost_region()) {
    Region& region = region_at(visit.region);
    const RegionClock now = region_clock();
    region.total.elapsed += now.elapsed - region.at_entry.elapsed;
    region.total.in_mpi += now.in_mpi - region.at_entry.in_mpi;
    region.is_open = 0;
  }
}

void begin_region(std::string_view name) {
  const std::size_t level = depth_of(name);
  if (level == 0) {
    enter_region(name);
  } else if (level == depth) {
    ++visits[depth - 1].repeats;
  } else {
    push_visit(visits[level - 1].region, innermost_region());
  }
}

/// Ends the visits deeper than `level`, which should have ended already.
template <typename Occasion>
void unwind_to(std::size_t level, const Occasion& occasion) {
  while (depth > level) {
    // The last time step has no mark of its own for its end.
    const std::uint16_t inner = visits[depth - 1].region;
    if (inner != 0 && name_of(inner) != kStepName) {
      spoil(inner, quoted(name_of(inner)) + " was still open at the end of " + occasion());
    }
    pop_visit();
  }
}

/// Those that were begun before the rank started have no figures, but may be ended.
std::vector<std::string>& early_regions() {
  static auto& names = *new std::vector<std::string>;
  return names;
}

bool forget_early_region(std::string_view name) {
  const auto early = std::ranges::find(early_regions(), name);
  if (early == early_regions().end()) {
    return false;
  }
  early_regions().erase(early);
  return true;
}

void end_region(std::string_view name) {
  const std::size_t level = depth_of(name);
  if (level > 0) {
    unwind_to(level, [name] { return quoted(name); });
    if (visits[depth - 1].repeats > 0) {
      --visits[depth - 1].repeats;
    } else {
      pop_visit();
    }
  } else if (depth > 0 && visits[depth - 1].region == 0) {
    pop_visit();
  } else if (!forget_early_region(name)) {
    spoil(child_region(name), quoted(name) + " was ended without being begun");
  }
}

void begin_step() {
  if (depth > 0 && name_of(visits[depth - 1].region) == kStepName) {
    pop_visit();
  }
  if (child_region(kStepName) != 0) {
    enter_region(kStepName);
  }
}

segment::Life life() {
  return this_rank.segment == nullptr ? segment::Life::starting : peek(header().life);
}

/// Applies a change so that the agent sees all of it or none.
template <typename Change>
void change_phases(const Change& change) {
  if (life() != segment::Life::running) {
    return;
  }
  end_polling();
  const RankLock lock(this_rank.mutex);
  segment::Header& shared = header();
  publish(shared.region_version, shared.region_version + 1);
  std::atomic_thread_fence(std::memory_order_release);
  change();
  publish(shared.current_region, has_lost_track ? 0 : innermost_region());
  publish(shared.region_version, shared.region_version + 1);
}

template <typename Change>
void change_regions(const Change& change) {
  change_phases([&] {
    if (!has_lost_track) {
      change();
    }
  });
}

std::string_view region_name(const char* name, std::size_t length) {
  const std::string_view text(name, std::min(length, sizeof(Region::name) - 1));
  return text.empty() || text[0] == '\0' ? "(unnamed)" : text.substr(0, text.find('\0'));
}

/// A forked child has no segment either, and must not touch the lock.
bool is_before_start() {
  return life() == segment::Life::starting && may_become_rank();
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

void close_regions() {
  change_regions([] { unwind_to(0, [] { return "the run"; }); });
}

#pragma GCC visibility push(default)
extern "C" {

void laggard_sampler_begin(const char* name, std::size_t length) {
  if (is_before_start()) {
    const RankLock lock(this_rank.mutex);
    if (early_regions().size() < kMaxDepth) {
      early_regions().emplace_back(region_name(name, length));
    }
  }
  change_regions([&] { begin_region(region_name(name, length)); });
}

void laggard_sampler_end(const char* name, std::size_t length) {
  if (is_before_start()) {
    const RankLock lock(this_rank.mutex);
    forget_early_region(region_name(name, length));
  }
  change_regions([&] { end_region(region_name(name, length)); });
}

void laggard_sampler_step() {
  change_regions(begin_step);
}

double laggard_sampler_load_balance() {
  const double ratio = life() == segment::Life::running ? peek(header().load_balance) : 0;
  return ratio > 0 ? ratio : -1;
}
}
#pragma GCC visibility pop

}  // namespace laggard::runtime
