#include "agent/symbols/symbol_table.hpp"

#include <algorithm>
#include <cstring>
#include <tuple>

namespace laggard {

SymbolTable::SymbolTable(const ElfFile& file) {
  const ElfFile::Section* table = file.section(".symtab");
  if (table == nullptr) {
    table = file.section(".dynsym");
  }
  Elf_Data* data = table == nullptr ? nullptr : elf_getdata(table->handle, nullptr);
  GElf_Sym symbol;
  for (int index = 0; data != nullptr && gelf_getsym(data, index, &symbol) != nullptr; ++index) {
    if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) {
      continue;
    }
    const char* name = elf_strptr(file.handle(), table->header.sh_link, symbol.st_name);
    if (name != nullptr && *name != '\0') {
      const bool is_local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
      symbols_.push_back({symbol.st_value, name, static_cast<std::uint32_t>(symbol.st_size),
                          (is_local ? 2U : 0U) + (*name == '_' ? 1U : 0U)});
    }
  }
  std::ranges::stable_sort(
      symbols_, {}, [](const Symbol& entry) { return std::tuple(entry.address, entry.obscurity); });
  const auto is_alias = [](const Symbol& kept, const Symbol& next) {
    return kept.address == next.address;
  };
  symbols_.erase(std::unique(symbols_.begin(), symbols_.end(), is_alias), symbols_.end());
  symbols_.shrink_to_fit();
}

const SymbolTable::Symbol* SymbolTable::last_before(std::uint64_t address) const {
  const auto after = std::ranges::upper_bound(symbols_, address, {}, &Symbol::address);
  return after == symbols_.begin() ? nullptr : &*(after - 1);
}

std::optional<std::uint64_t> function_start_before(const ElfFile& file, std::uint64_t address) {
  // A header, then pairs of 32-bit offsets from it: a function's start, and its unwind data.
  constexpr std::size_t kHeaderBytes = 12;
  constexpr std::size_t kEntryBytes = 8;
  const ElfFile::Section* section = file.section(".eh_frame_hdr");
  if (section == nullptr) {
    return std::nullopt;
  }
  const auto bytes = file.bytes_at(section->header.sh_addr);
  const auto start_of = [&](std::size_t entry) {
    std::int32_t offset = 0;
    std::memcpy(&offset, &bytes[kHeaderBytes + entry * kEntryBytes], sizeof offset);
    return section->header.sh_addr + offset;
  };
  std::size_t low = 0;
  std::size_t high = (std::max(bytes.size(), kHeaderBytes) - kHeaderBytes) / kEntryBytes;
  while (low < high) {
    const std::size_t middle = low + (high - low) / 2;
    if (start_of(middle) <= address) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low == 0 ? std::nullopt : std::optional(start_of(low - 1));
}

}  // namespace laggard
