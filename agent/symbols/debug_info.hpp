#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <memory>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "agent/symbols/elf_file.hpp"

namespace laggard {

/// A function on the way to an instruction. The views point into the debug data.
struct DebugScope {
  std::string_view name;  ///< the linkage name, if it has one
  std::string_view declared_in;
  std::string_view file;  ///< with `line`, how far this function has come
  std::uint32_t line = 0;
};

/// A file's DWARF. libdw's own searches are linear, and miss what Clang compiled, so this indexes
/// units by address, and each unit's functions when it is first needed.
class DebugInfo {
 public:
  /// Null if there is no debug data, or so much that unpacking it would cost the job memory.
  static std::unique_ptr<DebugInfo> read(const ElfFile& file);

  /// The function at `address`, then those inlined there, outermost first. Empty if unknown.
  std::vector<DebugScope> scopes_at(std::uint64_t address);

  struct Range {
    std::uint64_t start;
    std::uint64_t end;
    Dwarf_Die entry;
  };

 private:
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_{nullptr, dwarf_end};
  std::vector<Range> units_;
  std::unordered_map<Dwarf_Off, std::vector<Range>> functions_by_unit_;
};

}  // namespace laggard
