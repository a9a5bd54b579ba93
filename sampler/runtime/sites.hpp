#pragma once

// Call sites: one for each pair of a call and a place in the program.

#include <array>
#include <cstdint>

#include "sampler/runtime/rank.hpp"

namespace laggard::runtime {

struct CallKind {
  const char* name;
  const char* parameters;
  std::uint16_t family;  ///< the number of the call that it is a large-count form of, or its own
};

/// Calls are numbered from 1: first MPI's, then the coarray statements, then OpenSHMEM's.
inline constexpr std::uint16_t kFirstCoarrayCall = 900;
inline constexpr std::uint16_t kFirstShmemCall = 910;
inline constexpr std::size_t kMaxCalls = 1024;

/// A call as it arrives in its wrapper.
struct Origin {
  const CallKind* kind;
  std::uint16_t call;  ///< from 1
  /// The wrapper's frame: the caller's frame pointer, and then the return address.
  const std::uintptr_t* frame;
};

/// Maps return addresses to sites. One in a language binding or in another tool maps instead to the
/// place on the stack that holds that function's own return address.
struct SiteIndex {
  static constexpr unsigned kBits = 14;
  static constexpr std::size_t kSize = std::size_t{1} << kBits;
  static constexpr std::int32_t kByFramePointer = -1;

  struct Entry {
    std::uint64_t key;  ///< written last
    std::uint32_t site;
    std::int32_t hop;  ///< in words up the stack; 0 if `site` is the answer
  };
  std::array<Entry, kSize> entries;

  static constexpr std::uint64_t key_of(std::uintptr_t return_address, std::uint16_t call) {
    return return_address ^ (std::uint64_t{call} << 48U);
  }

  /// The key's entry, or the free one where it belongs.
  [[nodiscard]] std::size_t place_of(std::uint64_t key) const {
    std::size_t place = segment::spread(key, kBits);
    while (peek(entries[place].key) != key && entries[place].key != 0) [[unlikely]] {
        place = (place + 1) % kSize;
      }
    return place;
  }
};

[[gnu::cold]] std::uint16_t learn_site(Origin origin);

inline std::uint16_t find_site(Origin origin) {
  const SiteIndex& index = *this_rank.site_index;
  const std::uintptr_t* return_address = origin.frame + 1;
  for (;;) {
    const std::uint64_t key = SiteIndex::key_of(*return_address, origin.call);
    const SiteIndex::Entry& entry = index.entries[index.place_of(key)];
    if (entry.key != key) [[unlikely]] {
      return learn_site(origin);
    }
    if (entry.hop == 0) [[likely]] {
      return entry.site;
    }
    return_address = entry.hop == SiteIndex::kByFramePointer
                         ? reinterpret_cast<const std::uintptr_t*>(origin.frame[0]) + 1
                         : return_address + entry.hop;
  }
}

/// For a call whose site is known, the frame of the binding or runtime that made it; otherwise
/// null.
const std::uintptr_t* frame_of_go_between(Origin origin);

inline std::uint64_t caller_at(std::uint16_t site) {
  return this_rank.segment->sites[site].return_address;
}

/// While off, every call goes to the uncounted site.
void count_at_sites(bool is_on);

/// Calls from the library that holds `address` are made on the program's behalf, or not its own.
void note_other_tool(const void* address);

}  // namespace laggard::runtime
