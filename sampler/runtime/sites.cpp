#include "sampler/runtime/sites.hpp"

#include <dlfcn.h>
#include <unwind.h>

#include <algorithm>
#include <cctype>
#include <optional>
#include <string>

#include "sampler/runtime/coarray_code.hpp"
#include "sampler/stacks/sampling.hpp"

namespace laggard::runtime {
namespace {

/// Enough sites are held back for each kind of call to have one for all its other places.
constexpr std::size_t kMaxPlacedSites = segment::kMaxSites - 512;
/// A frame that has shrunk since it was learnt must not lead past the end of the stack.
constexpr std::ptrdiff_t kMaxHopWords = 256;

SiteIndex counting_index;
SiteIndex paused_index;
std::size_t index_entries = 0;
std::array<std::uint16_t, kMaxCalls> folded_sites;
const void* other_tool_base = nullptr;

std::uint16_t add_site(const CallKind& kind, std::uintptr_t return_address) {
  const std::uint32_t index = header().site_count;
  segment::Site& site = this_rank.segment->sites[index];
  site.return_address = return_address;
  site.family = kind.family;
  copy_text(kind.name, site.call);
  publish(header().site_count, index + 1);
  return index;
}

std::uint16_t folded_site(Origin origin) {
  std::uint16_t& site = folded_sites[origin.call];
  if (site == 0) {
    site = add_site(*origin.kind, 0);
  }
  return site;
}

std::uint16_t placed_site(Origin origin, std::uintptr_t return_address) {
  if (header().site_count >= kMaxPlacedSites) {
    note_trouble(segment::Trouble::too_many_sites);
    return folded_site(origin);
  }
  return add_site(*origin.kind, return_address);
}

/// Where the stack holds the return address of the function that `inner` returns into.
const std::uintptr_t* next_return_address(const std::uintptr_t* inner) {
  struct Search {
    const std::uintptr_t* inner;
    const std::uintptr_t* found;
  } search{inner, nullptr};
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* state) {
        auto& wanted = *static_cast<Search*>(state);
        const auto* place = reinterpret_cast<const std::uintptr_t*>(_Unwind_GetCFA(context)) - 1;
        if (place <= wanted.inner) {
          return _URC_NO_REASON;
        }
        wanted.found = *place == _Unwind_GetIP(context) ? place : nullptr;
        return _URC_END_OF_STACK;
      },
      &search);
  return search.found;
}

/// "MPI_Send_c", "mpi_send_f08ts_" and "pmpi_send__" all give "mpi_send".
std::string plain_name(std::string name) {
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  name.erase(0, name.starts_with('p') ? 1 : 0);
  name.erase(std::min(name.find("_f08"), name.find_last_not_of('_') + 1));
  if (name.ends_with("_c") || name.ends_with("_f")) {
    name.resize(name.size() - 2);
  }
  return name;
}

enum class Caller : std::uint8_t { program, go_between, tool_for_itself };

Caller classify(std::uintptr_t return_address, const CallKind& kind) {
  Dl_info place{};
  if (other_tool_base != nullptr &&
      dladdr(reinterpret_cast<void*>(return_address - 1), &place) != 0 &&
      place.dli_fbase == other_tool_base) {
    const std::string function = plain_name(place.dli_sname == nullptr ? "" : place.dli_sname);
    const bool wraps_another = function.starts_with("mpi_") && function != plain_name(kind.name);
    return wraps_another ? Caller::tool_for_itself : Caller::go_between;
  }
  return stacks::is_mpi_code(return_address) || is_coarray_code(return_address) ? Caller::go_between
                                                                                : Caller::program;
}

std::optional<std::int32_t> hop_from(const std::uintptr_t* inner, const std::uintptr_t* outer,
                                     Origin origin) {
  if (outer == nullptr) {
    return std::nullopt;
  }
  if (reinterpret_cast<std::uintptr_t>(outer - 1) == origin.frame[0]) {
    return SiteIndex::kByFramePointer;
  }
  return outer - inner <= kMaxHopWords ? std::optional<std::int32_t>(outer - inner) : std::nullopt;
}

/// Enters what one frame has shown, and returns the site if the search ends there.
std::optional<std::uint16_t> enter_frame(Origin origin, std::uintptr_t return_address,
                                         Caller caller, std::optional<std::int32_t> hop) {
  const RankLock lock(this_rank.mutex);
  const std::uint64_t key = SiteIndex::key_of(return_address, origin.call);
  SiteIndex::Entry& entry = counting_index.entries[counting_index.place_of(key)];
  if (entry.key == key) {
    if (entry.hop != 0 && entry.hop != hop) {  // The frame's size varies.
      entry.site = folded_site(origin);
      publish(entry.hop, 0);
    }
  } else if (index_entries >= SiteIndex::kSize * 3 / 4) {
    return folded_site(origin);
  } else {
    ++index_entries;
    if (caller == Caller::program) {
      entry.site = placed_site(origin, return_address);
    } else if (caller == Caller::go_between) {
      entry.hop = hop.value_or(0);
      entry.site = hop ? segment::kUncountedSite : folded_site(origin);
    }
    publish(entry.key, key);
  }
  return entry.hop == 0 ? std::optional<std::uint16_t>(entry.site) : std::nullopt;
}

}  // namespace

std::uint16_t learn_site(Origin origin) {
  if (this_rank.site_index == &paused_index) {
    return segment::kUncountedSite;
  }
  // The loader's lock is taken in here, so the rank's lock must not be held meanwhile.
  for (const std::uintptr_t* place = origin.frame + 1;;) {
    stacks::publish_code(*place);
    const Caller caller = classify(*place, *origin.kind);
    const auto* const outer = caller == Caller::go_between ? next_return_address(place) : nullptr;
    if (const auto site = enter_frame(origin, *place, caller, hop_from(place, outer, origin))) {
      return *site;
    }
    place = outer;
  }
}

const std::uintptr_t* frame_of_go_between(Origin origin) {
  const std::uint64_t key = SiteIndex::key_of(origin.frame[1], origin.call);
  const SiteIndex::Entry& entry = counting_index.entries[counting_index.place_of(key)];
  if (entry.key != key || entry.hop == 0) {
    return nullptr;
  }
  return entry.hop == SiteIndex::kByFramePointer
             ? reinterpret_cast<const std::uintptr_t*>(origin.frame[0])
             : origin.frame + entry.hop;
}

void count_at_sites(bool is_on) {
  publish(this_rank.site_index, is_on ? &counting_index : &paused_index);
}

void note_other_tool(const void* address) {
  if (Dl_info place{}; dladdr(address, &place) != 0) {
    other_tool_base = place.dli_fbase;
  }
}

}  // namespace laggard::runtime
