#include "agent/symbols/call_instructions.hpp"

#include <algorithm>
#include <cstring>

namespace laggard {
namespace {

using Code = std::span<const unsigned char>;

bool skip_bytes(Code& code, std::initializer_list<unsigned char> expected) {
  if (code.size() < expected.size() ||
      !std::equal(expected.begin(), expected.end(), code.begin())) {
    return false;
  }
  code = code.subspan(expected.size());
  return true;
}

/// The address meant by an instruction at `address` that is `opcode` and a relative operand.
std::optional<std::uint64_t> operand_of(const ElfFile& file, std::uint64_t address,
                                        std::initializer_list<unsigned char> opcode) {
  Code code = file.bytes_at(address);
  std::int32_t distance = 0;
  if (!skip_bytes(code, opcode) || code.size() < sizeof distance) {
    return std::nullopt;
  }
  std::memcpy(&distance, code.data(), sizeof distance);
  return address + opcode.size() + sizeof distance + distance;
}

std::optional<std::uint64_t> slot_of_stub(const ElfFile& file, std::uint64_t address) {
  const Code stub = file.bytes_at(address);
  Code rest = stub;
  skip_bytes(rest, {0xf3, 0x0f, 0x1e, 0xfa});  // endbr64
  skip_bytes(rest, {0xf2});                    // bnd
  if (skip_bytes(rest, {0x41, 0xbb})) {        // mov $index, %r11d, from mold
    rest = rest.subspan(std::min<std::size_t>(4, rest.size()));
  }
  return operand_of(file, address + (stub.size() - rest.size()), {0xff, 0x25});
}

bool is_indirect_call_before(const ElfFile& file, std::uint64_t return_address) {
  constexpr unsigned kOperationBits = 0x38;
  constexpr unsigned kCallOperation = 0x10;
  return std::ranges::any_of(std::initializer_list<unsigned>{2, 3, 4, 6, 7}, [&](unsigned length) {
    const Code code = file.bytes_at(return_address - length);
    return code.size() >= 2 && code[0] == 0xff && (code[1] & kOperationBits) == kCallOperation;
  });
}

}  // namespace

std::optional<CallTarget> call_before(const ElfFile& file, std::uint64_t return_address) {
  if (const auto target = operand_of(file, return_address - 5, {0xe8});
      target && !file.bytes_at(*target).empty()) {
    const auto slot = is_linker_stub(file, *target) ? slot_of_stub(file, *target) : std::nullopt;
    return slot ? CallTarget{CallTarget::Kind::linked, *slot}
                : CallTarget{CallTarget::Kind::direct, *target};
  }
  if (const auto slot = operand_of(file, return_address - 6, {0xff, 0x15})) {
    return CallTarget{CallTarget::Kind::linked, *slot};
  }
  if (is_indirect_call_before(file, return_address)) {
    return CallTarget{CallTarget::Kind::indirect};
  }
  return std::nullopt;
}

std::optional<std::uint64_t> nearest_load_of(const ElfFile& file, std::uint64_t address) {
  constexpr std::uint64_t kReachBytes = std::uint64_t{128} * 1024;
  constexpr std::size_t kLeaBytes = 7;
  const ElfFile::Section* text = file.section(".text");
  const Code code = text == nullptr ? Code() : file.bytes_at(text->header.sh_addr);
  if (code.size() < kLeaBytes || !text->contains(address)) {
    return std::nullopt;
  }
  const std::uint64_t target = address - text->header.sh_addr;
  // lea DISTANCE(%rip), REGISTER
  const auto loads_target = [&](std::uint64_t at) {
    if (at > code.size() - kLeaBytes || code[at + 1] != 0x8d || (code[at] & 0xfbU) != 0x48 ||
        (code[at + 2] & 0xc7U) != 0x05) {
      return false;
    }
    std::int32_t distance = 0;
    std::memcpy(&distance, &code[at + 3], sizeof distance);
    return at + kLeaBytes + distance == target;
  };
  for (std::uint64_t gap = 1; gap < kReachBytes; ++gap) {
    for (const std::uint64_t at : {target + gap, target - gap}) {
      if (loads_target(at)) {
        return text->header.sh_addr + at;
      }
    }
  }
  return std::nullopt;
}

bool is_linker_stub(const ElfFile& file, std::uint64_t address) {
  return std::ranges::any_of(file.sections(), [address](const ElfFile::Section& section) {
    return section.contains(address) && section.name.starts_with(".plt");
  });
}

std::unordered_map<std::uint64_t, std::string_view> read_imports(const ElfFile& file) {
  std::unordered_map<std::uint64_t, std::string_view> imports;
  const ElfFile::Section* table = file.section(".dynsym");
  Elf_Data* symbols = table == nullptr ? nullptr : elf_getdata(table->handle, nullptr);
  for (const char* name : {".rela.plt", ".rela.dyn"}) {
    const ElfFile::Section* section = file.section(name);
    if (symbols == nullptr || section == nullptr) {
      continue;
    }
    Elf_Data* relocations = elf_getdata(section->handle, nullptr);
    GElf_Rela relocation;
    for (int index = 0; gelf_getrela(relocations, index, &relocation) != nullptr; ++index) {
      const auto type = GELF_R_TYPE(relocation.r_info);
      GElf_Sym symbol;
      if ((type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) ||
          gelf_getsym(symbols, static_cast<int>(GELF_R_SYM(relocation.r_info)), &symbol) ==
              nullptr ||
          symbol.st_shndx != SHN_UNDEF) {
        continue;
      }
      if (const char* import = elf_strptr(file.handle(), table->header.sh_link, symbol.st_name)) {
        imports.emplace(relocation.r_offset, import);
      }
    }
  }
  return imports;
}

}  // namespace laggard
