#include "agent/symbols/elf_file.hpp"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>

namespace laggard {

std::unique_ptr<ElfFile> ElfFile::open(const std::filesystem::path& path) {
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) {
    return nullptr;
  }
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) {
    return nullptr;
  }
  elf_version(EV_CURRENT);
  auto file = std::make_unique<ElfFile>();
  file->elf_.reset(elf_begin(descriptor, ELF_C_READ_MMAP, nullptr));
  Elf* elf = file->handle();
  std::size_t names = 0;
  const bool is_usable = gelf_getclass(elf) == ELFCLASS64 && elf_cntl(elf, ELF_C_FDREAD) == 0 &&
                         elf_getshdrstrndx(elf, &names) == 0;
  close(descriptor);
  if (!is_usable) {
    return nullptr;
  }
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr;
       section = elf_nextscn(elf, section)) {
    if (GElf_Shdr header; gelf_getshdr(section, &header) != nullptr) {
      const char* name = elf_strptr(elf, names, header.sh_name);
      file->sections_.push_back({name == nullptr ? "" : name, header, section});
    }
  }
  return file;
}

const ElfFile::Section* ElfFile::section(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &Section::name);
  return found == sections_.end() || found->header.sh_type == SHT_NOBITS ? nullptr : &*found;
}

std::span<const unsigned char> ElfFile::build_id() const {
  const void* bytes = nullptr;
  const ssize_t length = dwelf_elf_gnu_build_id(handle(), &bytes);
  return {static_cast<const unsigned char*>(bytes),
          static_cast<std::size_t>(std::max<ssize_t>(length, 0))};
}

std::span<const unsigned char> ElfFile::bytes_at(std::uint64_t address) const {
  for (const Section& section : sections_) {
    if ((section.header.sh_flags & SHF_ALLOC) == 0 || !section.contains(address)) {
      continue;
    }
    const std::uint64_t offset = address - section.header.sh_addr;
    const Elf_Data* data = elf_rawdata(section.handle, nullptr);
    if (data != nullptr && data->d_buf != nullptr && offset < data->d_size) {
      return {static_cast<const unsigned char*>(data->d_buf) + offset, data->d_size - offset};
    }
  }
  return {};
}

std::unique_ptr<ElfFile> ElfFile::open_debug_file(const std::filesystem::path& folder) const {
  const std::filesystem::path system_folder = "/usr/lib/debug";
  std::vector<std::filesystem::path> candidates;
  const auto id = build_id();
  if (!id.empty()) {
    candidates.push_back(system_folder / fmt::format(".build-id/{:02x}/{:02x}.debug", id.front(),
                                                     fmt::join(id.subspan(1), "")));
  }
  GElf_Word checksum = 0;
  if (const char* link = dwelf_elf_gnu_debuglink(handle(), &checksum)) {
    candidates.push_back(folder / link);
    candidates.push_back(folder / ".debug" / link);
    candidates.push_back(system_folder / folder.relative_path() / link);
  }
  for (const auto& candidate : candidates) {
    if (auto file = open(candidate); file && std::ranges::equal(file->build_id(), id)) {
      return file;
    }
  }
  return nullptr;
}

}  // namespace laggard
