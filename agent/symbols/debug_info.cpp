#include "agent/symbols/debug_info.hpp"

#include <dwarf.h>

#include <algorithm>

namespace laggard {
namespace {

using Ranges = std::vector<DebugInfo::Range>;

constexpr int kDeepestNesting = 100;

std::string_view text_or_empty(const char* text) {
  return text == nullptr ? "" : text;
}

bool is_too_large_to_unpack(const ElfFile& file) {
  constexpr std::uint64_t kMostUnpackedBytes = std::uint64_t{64} << 20U;
  std::uint64_t bytes = 0;
  for (const ElfFile::Section& section : file.sections()) {
    if (GElf_Chdr header; (section.header.sh_flags & SHF_COMPRESSED) != 0 &&
                          gelf_getchdr(section.handle, &header) != nullptr) {
      bytes += std::min(header.ch_size, kMostUnpackedBytes);
    }
  }
  return bytes >= kMostUnpackedBytes;
}

void add_ranges(Dwarf_Die entry, Ranges& ranges) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &start, &end)) > 0;) {
    // The linker leaves code that it discarded at address 0 or 1.
    if (start > 1 && end > start) {
      ranges.push_back({start, end, entry});
    }
  }
}

const DebugInfo::Range* range_at(const Ranges& ranges, std::uint64_t address) {
  const auto after = std::ranges::upper_bound(ranges, address, {}, &DebugInfo::Range::start);
  return after == ranges.begin() || address >= (after - 1)->end ? nullptr : &*(after - 1);
}

void add_functions_below(Dwarf_Die parent, int depth, Ranges& functions) {
  Dwarf_Die child;
  for (int status = depth < kDeepestNesting ? dwarf_child(&parent, &child) : 1; status == 0;
       status = dwarf_siblingof(&child, &child)) {
    switch (dwarf_tag(&child)) {
      case DW_TAG_subprogram:
        if (dwarf_hasattr(&child, DW_AT_declaration) == 0) {
          add_ranges(child, functions);
          add_functions_below(child, depth + 1, functions);
        }
        break;
      case DW_TAG_class_type:
      case DW_TAG_structure_type:
        // Only those that are local to a function hold their members' code.
        if (const int tag = dwarf_tag(&parent);
            tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block) {
          add_functions_below(child, depth + 1, functions);
        }
        break;
      case DW_TAG_namespace:
      case DW_TAG_module:
      case DW_TAG_lexical_block:
        add_functions_below(child, depth + 1, functions);
        break;
      default:
        break;
    }
  }
}

bool enter_child_at(Dwarf_Die& scope, std::uint64_t address) {
  Dwarf_Die child;
  for (int status = dwarf_child(&scope, &child); status == 0;
       status = dwarf_siblingof(&child, &child)) {
    const int tag = dwarf_tag(&child);
    if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
        dwarf_haspc(&child, address) > 0) {
      scope = child;
      return true;
    }
  }
  return false;
}

/// An attribute that indexes the files of the unit that it is in. Index 0 is valid in DWARF 5.
std::string_view file_named_by(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word index = 0;
  Dwarf_Die unit;
  Dwarf_Files* files = nullptr;
  if (dwarf_formudata(dwarf_attr_integrate(&entry, name, &attribute), &index) != 0 ||
      dwarf_cu_die(attribute.cu, &unit, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) ==
          nullptr ||
      dwarf_getsrcfiles(&unit, &files, nullptr) != 0) {
    return {};
  }
  return text_or_empty(dwarf_filesrc(files, index, nullptr, nullptr));
}

DebugScope scope_of(Dwarf_Die& function) {
  DebugScope scope;
  for (const unsigned name : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name}) {
    if (Dwarf_Attribute attribute; scope.name.empty()) {
      scope.name =
          text_or_empty(dwarf_formstring(dwarf_attr_integrate(&function, name, &attribute)));
    }
  }
  scope.declared_in = file_named_by(function, DW_AT_decl_file);
  return scope;
}

}  // namespace

std::unique_ptr<DebugInfo> DebugInfo::read(const ElfFile& file) {
  if (file.section(".debug_info") == nullptr || is_too_large_to_unpack(file)) {
    return nullptr;
  }
  auto info = std::make_unique<DebugInfo>();
  info->dwarf_.reset(dwarf_begin_elf(file.handle(), DWARF_C_READ, nullptr));
  if (!info->dwarf_) {
    return nullptr;
  }
  Dwarf_CU* unit = nullptr;
  Dwarf_Die entry;
  while (dwarf_get_units(info->dwarf_.get(), unit, &unit, nullptr, nullptr, &entry, nullptr) == 0) {
    add_ranges(entry, info->units_);
  }
  std::ranges::sort(info->units_, {}, &Range::start);
  return info;
}

std::vector<DebugScope> DebugInfo::scopes_at(std::uint64_t address) {
  const Range* unit_range = range_at(units_, address);
  if (unit_range == nullptr) {
    return {};
  }
  Dwarf_Die unit = unit_range->entry;
  auto [functions, is_new] = functions_by_unit_.try_emplace(dwarf_dieoffset(&unit));
  if (is_new) {
    add_functions_below(unit, 0, functions->second);
    std::ranges::sort(functions->second, {}, &Range::start);
  }

  std::vector<DebugScope> scopes(1);
  if (const Range* function = range_at(functions->second, address)) {
    Dwarf_Die scope = function->entry;
    scopes.front() = scope_of(scope);
    for (int depth = 0; depth < kDeepestNesting && enter_child_at(scope, address); ++depth) {
      if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine) {
        Dwarf_Attribute attribute;
        Dwarf_Word line = 0;
        dwarf_formudata(dwarf_attr(&scope, DW_AT_call_line, &attribute), &line);
        scopes.back().file = file_named_by(scope, DW_AT_call_file);
        scopes.back().line = static_cast<std::uint32_t>(line);
        scopes.push_back(scope_of(scope));
      }
    }
  }
  if (Dwarf_Line* row = dwarf_getsrc_die(&unit, address)) {
    int line = 0;
    dwarf_lineno(row, &line);
    scopes.back().file = text_or_empty(dwarf_linesrc(row, nullptr, nullptr));
    scopes.back().line = static_cast<std::uint32_t>(line);
  }
  return scopes;
}

}  // namespace laggard
