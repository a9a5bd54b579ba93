#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "agent/symbols/elf_file.hpp"

namespace laggard {

/// Where a call instruction leads, in addresses of its file.
struct CallTarget {
  enum class Kind : std::uint8_t {
    direct,   ///< to `address`
    linked,   ///< to what the loader wrote at `address`
    indirect  ///< through a register
  };
  Kind kind;
  std::uint64_t address = 0;
};

/// Decodes the x86-64 call that ends just before `return_address`, if there is one.
std::optional<CallTarget> call_before(const ElfFile& file, std::uint64_t return_address);

/// The nearest instruction, within 128 KiB, that loads `address` into a register.
std::optional<std::uint64_t> nearest_load_of(const ElfFile& file, std::uint64_t address);

/// Whether `address` is in one of the stubs through which calls reach other modules.
bool is_linker_stub(const ElfFile& file, std::uint64_t address);

/// The functions that a file takes from other modules, by where the loader writes their addresses.
std::unordered_map<std::uint64_t, std::string_view> read_imports(const ElfFile& file);

}  // namespace laggard
