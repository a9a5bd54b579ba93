#pragma once

#include <gelf.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace laggard {

/// A mapped ELF file. It holds no descriptor, and stays readable when the file is removed.
class ElfFile {
 public:
  struct Section {
    std::string_view name;
    GElf_Shdr header;
    Elf_Scn* handle;

    [[nodiscard]] bool contains(std::uint64_t address) const {
      return address - header.sh_addr < header.sh_size;
    }
  };

  /// Null if `path` is not a readable 64-bit ELF file.
  static std::unique_ptr<ElfFile> open(const std::filesystem::path& path);

  [[nodiscard]] Elf* handle() const { return elf_.get(); }
  [[nodiscard]] const std::vector<Section>& sections() const { return sections_; }
  [[nodiscard]] const Section* section(std::string_view name) const;
  [[nodiscard]] std::span<const unsigned char> build_id() const;

  /// The file's bytes from `address` to the end of its section; empty if there are none.
  [[nodiscard]] std::span<const unsigned char> bytes_at(std::uint64_t address) const;

  /// The separate debug file, by build id or by debug link. Never uses the network.
  [[nodiscard]] std::unique_ptr<ElfFile> open_debug_file(const std::filesystem::path& folder) const;

 private:
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
  std::vector<Section> sections_;
};

}  // namespace laggard
