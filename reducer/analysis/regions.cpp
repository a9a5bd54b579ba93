#include "reducer/analysis/regions.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <string_view>

#include "reducer/analysis/causes.hpp"
#include "reducer/analysis/efficiency.hpp"
#include "reducer/analysis/figures.hpp"
#include "reducer/model/spread.hpp"

namespace laggard {
namespace {

bool lies_within(const Region& inner, const Region& outer) {
  const std::string_view path = inner.name();
  return inner.id() == outer.id() ||
         (path.starts_with(outer.name()) &&
          path.substr(outer.name().size()).starts_with(kRegionSeparator));
}

std::string_view own_name_of(const Region& row) {
  const std::string_view path = row.name();
  const std::size_t separator = path.rfind(kRegionSeparator);
  return separator == std::string_view::npos ? path
                                             : path.substr(separator + kRegionSeparator.size());
}

// A region that a rank leaves open takes in that rank's later regions. Where one of those has a
// row elsewhere too, each of the rows lacks a part.
std::set<std::string_view> suspect_names(const Profile& profile) {
  std::map<std::string_view, int> rows_by_name;
  for (const Region& row : profile.regions()) {
    ++rows_by_name[own_name_of(row)];
  }
  std::set<std::string_view> names;
  for (const Region& spoilt : profile.regions()) {
    if (!spoilt.is_spoilt()) {
      continue;
    }
    for (const Region& row : profile.regions()) {
      if (&row == &spoilt || (lies_within(row, spoilt) && rows_by_name[own_name_of(row)] > 1)) {
        names.insert(own_name_of(row));
      }
    }
  }
  return names;
}

// Over the ranks that entered the region, and for as long as the slowest of them was in it.
RegionSummary summarise_region(const ProfileIndex& index, const Region& row) {
  std::set<RegionId> parts;
  Waits waits;
  for (const Region& part : index.profile().regions()) {
    if (lies_within(part, row)) {
      parts.insert(part.id());
      merge_waits(waits, part.waits());
    }
  }
  const std::uint32_t ranks = row.elapsed_seconds().count();
  RegionSummary region;
  region.id = row.id();
  region.name = row.name();
  region.visits = row.visits();
  region.elapsed_seconds = range_of(row.elapsed_seconds(), ranks);
  TimeSplit& time = region.time;
  time.core_seconds = region.elapsed_seconds.sum;
  time.useful_seconds = range_of(row.useful_seconds(), ranks);
  time.mpi_seconds = std::max(0.0, time.core_seconds - time.useful_seconds.sum);
  time.waits = wait_seconds_of(waits);
  const double elapsed = region.elapsed_seconds.max;
  if (elapsed > 0) {
    region.efficiency =
        efficiency_of(time.useful_seconds.mean / elapsed, time.useful_seconds.max / elapsed);
  }
  region.blame = assign_blame(
      index, {.regions = parts, .elapsed_seconds = elapsed, .time = time, .ranks = ranks});
  return region;
}

}  // namespace

std::vector<RegionSummary> summarise_regions(const ProfileIndex& index) {
  const std::set<std::string_view> suspects = suspect_names(index.profile());
  std::vector<RegionSummary> regions;
  for (const Region& row : index.profile().regions()) {
    if (!suspects.contains(own_name_of(row))) {
      regions.push_back(summarise_region(index, row));
    }
  }
  sort_largest_first(regions,
                     [](const RegionSummary& region) { return region.elapsed_seconds.sum; });
  return regions;
}

}  // namespace laggard
