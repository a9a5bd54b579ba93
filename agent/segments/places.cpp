#include "agent/segments/places.hpp"

#include "agent/segments/segment_view.hpp"

namespace laggard {

Places::Places(segment::Segment& shared, pid_t pid, Names& names, NodeStacks& node)
    : shared_(shared), names_(names), stacks_(node, shared.stacks, pid, *this) {}

SiteId Places::site_at(std::uint64_t index) {
  if (index < sites_.size() && sites_[index] != 0) {
    return sites_[index];
  }
  const auto sites = used_part(shared_.sites, shared_.header.site_count);
  if (index == segment::kUncountedSite || index >= sites.size()) {
    return 0;
  }
  sites_.resize(std::max(sites_.size(), sites.size()));
  return sites_[index] = site_for(text_in(sites[index].call), sites[index].return_address);
}

RegionId Places::region_at(std::uint64_t index) {
  const auto regions = used_part(shared_.regions, shared_.header.region_count);
  if (index == 0 || index >= regions.size()) {
    return 0;
  }
  while (regions_.size() <= index) {
    regions_.push_back(id_of_text(region_path(regions_.size())));
  }
  return regions_[index];
}

const std::string& Places::region_path(std::uint64_t index) {
  while (region_paths_.size() <= index) {
    const segment::Region& region = shared_.regions.at(region_paths_.size());
    const std::size_t parent = segment::peek(region.parent);
    std::string path;
    if (parent > 0 && parent < region_paths_.size()) {
      path = region_paths_[parent] + std::string(kRegionSeparator);
    }
    region_paths_.push_back(path + text_in(region.name));
  }
  return region_paths_[index];
}

SiteId Places::site_for(std::string_view call, std::uint64_t return_address) {
  const Caller caller = return_address == 0 ? Caller{} : stacks_.caller_at(return_address);
  return names_.add_site(call, caller.function, caller.source);
}

std::string_view Places::call_in_family(std::uint32_t family) {
  if (const auto known = families_.find(family); known != families_.end()) {
    return known->second;
  }
  for (const segment::Site& site : used_part(shared_.sites, shared_.header.site_count)) {
    if (site.family == family && family != 0) {
      const std::string call = text_in(site.call);
      return families_[family] = call.ends_with("_c") ? call.substr(0, call.size() - 2) : call;
    }
  }
  return "a collective";
}

stacks::ThreadPlace Places::current_place(pid_t tid) {
  stacks::ThreadPlace place{.region = segment::peek(shared_.header.current_region)};
  const auto threads = used_part(shared_.threads, shared_.header.thread_count);
  for (std::uint32_t index = 0; index < threads.size(); ++index) {
    if (segment::peek(threads[index].tid) == tid) {
      place.thread = index;
      place.site = threads[index].is_in_mpi(read_cycles()) ? threads[index].current.site : 0;
    }
  }
  return place;
}

}  // namespace laggard
