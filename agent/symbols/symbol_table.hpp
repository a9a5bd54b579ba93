#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "agent/symbols/elf_file.hpp"

namespace laggard {

/// A file's functions, sorted by address.
class SymbolTable {
 public:
  struct Symbol {
    std::uint64_t address;
    const char* name;  ///< inside the file's mapping
    std::uint32_t size;
    std::uint32_t obscurity;  ///< of aliases, the least obscure is kept
  };

  /// From .symtab, or else from .dynsym.
  explicit SymbolTable(const ElfFile& file);

  /// The last symbol that starts at or before `address`, or null.
  [[nodiscard]] const Symbol* last_before(std::uint64_t address) const;

 private:
  std::vector<Symbol> symbols_;
};

/// The last function that the unwind table has starting at or before `address`. Stripping leaves
/// that table alone.
std::optional<std::uint64_t> function_start_before(const ElfFile& file, std::uint64_t address);

}  // namespace laggard
