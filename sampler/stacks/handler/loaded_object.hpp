#pragma once

// Which loaded file holds an address, without the loader's lock.

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>

#include "sampler/stacks/handler/own_memory.hpp"

namespace laggard::stacks {

struct LoadedObject {
  std::uint64_t start = 0;
  std::uint64_t end = 0;  ///< 0 if there is no such object
  std::uint64_t bias = 0;
  std::uint64_t unwind_table = 0;
  const char* name = nullptr;

  [[nodiscard]] bool holds(std::uint64_t address) const {
    return start <= address && address < end;
  }
};

/// Another thread may have freed the entry, so it counts only if the file's headers agree with it.
inline LoadedObject describe_link_map(OwnMemory& memory, const link_map* entry) {
  link_map map{};
  if (!memory.read_into(reinterpret_cast<std::uint64_t>(entry), map)) {
    return {};
  }
  std::uint64_t next = getauxval(AT_PHDR);
  std::uint64_t count = getauxval(AT_PHNUM);
  if (entry != _r_debug.r_map) {
    Elf64_Ehdr header{};
    if (!memory.read_into(map.l_addr, header) ||
        std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) {
      return {};
    }
    next = map.l_addr + header.e_phoff;
    count = header.e_phnum;
  }
  LoadedObject object{.start = UINT64_MAX, .bias = map.l_addr, .name = map.l_name};
  bool agrees = false;
  for (Elf64_Phdr part{}; count > 0 && memory.read_into(next, part); --count, next += sizeof part) {
    const std::uint64_t start = map.l_addr + part.p_vaddr;
    if (part.p_type == PT_LOAD) {
      object.start = std::min(object.start, start / kPageBytes * kPageBytes);
      object.end = std::max(object.end, start + part.p_memsz);
    } else if (part.p_type == PT_GNU_EH_FRAME) {
      object.unwind_table = start;
    } else if (part.p_type == PT_DYNAMIC) {
      agrees = start == reinterpret_cast<std::uint64_t>(map.l_ld);
    }
  }
  return agrees ? object : LoadedObject{};
}

/// Reads the list that the loader keeps for debuggers.
inline LoadedObject search_link_maps(std::uint64_t address) {
  constexpr unsigned kHintSpanBits = 18;
  constexpr int kLongestList = 4096;
  static constinit std::array<std::atomic<const link_map*>, 256> hints{};
  std::atomic<const link_map*>& hint = hints[(address >> kHintSpanBits) % hints.size()];
  OwnMemory memory;
  LoadedObject object = describe_link_map(memory, hint.load(std::memory_order_relaxed));
  if (object.holds(address)) {
    return object;
  }
  const link_map* nearest = nullptr;
  std::uint64_t nearest_bias = 0;
  const link_map* entry = _r_debug.r_map;
  link_map map{};
  for (int seen = 0;
       seen < kLongestList && memory.read_into(reinterpret_cast<std::uint64_t>(entry), map);
       ++seen) {
    if (nearest_bias <= map.l_addr && map.l_addr <= address) {
      nearest = entry;
      nearest_bias = map.l_addr;
    }
    entry = map.l_next;
  }
  hint.store(nearest, std::memory_order_relaxed);
  object = describe_link_map(memory, nearest);
  return object.holds(address) ? object : LoadedObject{};
}

inline LoadedObject find_loaded_object(std::uint64_t address) {
#if __GLIBC_PREREQ(2, 35)
  dl_find_object found;
  if (_dl_find_object(reinterpret_cast<void*>(address), &found) != 0 ||
      found.dlfo_link_map == nullptr) {
    return {};
  }
  return {.start = reinterpret_cast<std::uint64_t>(found.dlfo_map_start),
          .end = reinterpret_cast<std::uint64_t>(found.dlfo_map_end),
          .bias = found.dlfo_link_map->l_addr,
          .unwind_table = reinterpret_cast<std::uint64_t>(found.dlfo_eh_frame),
          .name = found.dlfo_link_map->l_name};
#else
  return search_link_maps(address);
#endif
}

}  // namespace laggard::stacks
