#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "agent/stacks/stack_reader.hpp"
#include "reducer/model/names.hpp"
#include "sampler/segment/segment.hpp"

namespace laggard {

/// Turns the indexes in one rank's segment into the ids that all nodes share.
class Places : public RankPlaces {
 public:
  Places(segment::Segment& shared, pid_t pid, Names& names, NodeStacks& node);

  [[nodiscard]] StackReader& stacks() { return stacks_; }

  /// These give 0 for an index that is not in use.
  SiteId site_at(std::uint64_t index);
  RegionId region_at(std::uint64_t index);
  /// For an index that is in use.
  const std::string& region_path(std::uint64_t index);

  SiteId site_for(std::string_view call, std::uint64_t return_address);
  std::string_view call_in_family(std::uint32_t family);

  SiteId site_of(const stacks::ThreadPlace& place) override { return site_at(place.site); }
  RegionId region_of(const stacks::ThreadPlace& place) override { return region_at(place.region); }
  stacks::ThreadPlace current_place(pid_t tid) override;

 private:
  const segment::Segment& shared_;
  Names& names_;
  StackReader stacks_;
  std::vector<SiteId> sites_;
  std::vector<RegionId> regions_;
  std::vector<std::string> region_paths_;
  std::unordered_map<std::uint32_t, std::string> families_;
};

}  // namespace laggard
