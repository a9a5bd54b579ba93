#pragma once

#include <cstdint>

#include "sampler/stacks/module_kind.hpp"
#include "sampler/stacks/stack_area.hpp"

namespace laggard::stacks {

constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
  return hash ^ (hash >> 29U);
}

struct LoadedModule {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t bias = 0;
  std::uint64_t unwind_table = 0;
  std::uint64_t file_hash = 0;  ///< the same in every process that loads the file
  std::uint16_t index = Frame::kNoModule;
  ModuleKind kind = ModuleKind::program;

  [[nodiscard]] bool contains(std::uint64_t address) const {
    return address >= start && address < end;
  }
};

/// The module at `address`, which is entered in the rank's table if it is new there. Takes no
/// lock. Where there is none, the result contains no address.
LoadedModule find_module(std::uint64_t address);

}  // namespace laggard::stacks
