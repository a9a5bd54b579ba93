#include "sampler/stacks/handler/modules.hpp"

#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>

#include "sampler/stacks/handler/loaded_object.hpp"
#include "sampler/stacks/handler/own_memory.hpp"
#include "sampler/stacks/handler/state.hpp"

namespace laggard::stacks {
namespace {

// The sampler's own copy of what it needs, so that a scribble on the segment cannot mislead it.
std::atomic<std::uint32_t> module_count;
std::array<std::atomic<std::uint64_t>, kMaxModules> mapping_hashes;
std::array<std::uint64_t, kMaxModules> file_hashes;
std::array<ModuleKind, kMaxModules> module_kinds;

std::uint64_t hash_text(std::uint64_t hash, const char* text) {
  for (; *text != '\0'; ++text) {
    hash = hash * 131 + static_cast<unsigned char>(*text);
  }
  return mix(hash, 0);
}

std::uint64_t build_id_in_notes(OwnMemory& memory, std::uint64_t address, std::uint64_t end) {
  const auto padded = [](std::uint64_t bytes) { return (bytes + 3) & ~std::uint64_t{3}; };
  for (Elf64_Nhdr note{}; address < end && memory.read_into(address, note);) {
    const std::uint64_t content = address + sizeof note + padded(note.n_namesz);
    if (std::uint64_t id = 0; note.n_type == NT_GNU_BUILD_ID && note.n_descsz >= sizeof id &&
                              memory.read_into(content, id)) {
      return id;
    }
    address = content + padded(note.n_descsz);
  }
  return 0;
}

std::uint64_t build_id_of(const LoadedModule& module, bool is_program) {
  OwnMemory memory;
  std::uint64_t segments = getauxval(AT_PHDR);
  std::uint64_t count = getauxval(AT_PHNUM);
  if (!is_program) {
    Elf64_Ehdr header{};
    if (!memory.read_into(module.start, header) ||
        std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) {
      return 0;
    }
    segments = module.start + header.e_phoff;
    count = header.e_phnum;
  }
  Elf64_Phdr segment{};
  for (; count > 0 && memory.read_into(segments, segment); --count, segments += sizeof segment) {
    const std::uint64_t start = module.bias + segment.p_vaddr;
    if (segment.p_type == PT_NOTE) {
      if (const std::uint64_t id = build_id_in_notes(memory, start, start + segment.p_memsz)) {
        return id;
      }
    }
  }
  return 0;
}

void write_path(const char* name, decltype(ModuleEntry::path)& path) {
  const std::size_t room = path.size() - 1;
  std::size_t length = 0;
  if (name[0] == '\0') {
    length = std::max<ssize_t>(readlink("/proc/self/exe", path.data(), room), 0);
  } else if (name[0] != '/' && std::strchr(name, '/') != nullptr) {
    length = std::max(syscall(SYS_getcwd, path.data(), room), 1L);
    path[length - 1] = '/';
  }
  for (; length < room && *name != '\0'; ++name) {
    path[length++] = *name;
  }
  path[length] = '\0';
}

std::uint32_t publish(const LoadedModule& module, const char* name, std::uint64_t mapping_hash) {
  std::uint32_t index = module_count.load(std::memory_order_relaxed);
  do {
    if (index == kMaxModules) {
      report(Trouble::too_many_modules);
      return Frame::kNoModule;
    }
  } while (!module_count.compare_exchange_weak(index, index + 1, std::memory_order_relaxed));

  const int saved_errno = errno;
  ModuleTable& table = process.area->rank.modules;
  ModuleEntry& entry = table.entries[index];
  entry.start = module.start;
  entry.bias = module.bias;
  entry.unwind_table = module.unwind_table;
  entry.build_id = build_id_of(module, name[0] == '\0');
  write_path(name, entry.path);
  entry.end.store(module.end, std::memory_order_release);
  raise_to(table.count, index + 1);

  file_hashes[index] = hash_text(entry.build_id, entry.path.data());
  module_kinds[index] = kind_of_module(name);
  mapping_hashes[index].store(mapping_hash, std::memory_order_release);
  errno = saved_errno;
  return index;
}

}  // namespace

LoadedModule find_module(std::uint64_t address) {
  const LoadedObject found = find_loaded_object(address);
  if (found.end == 0) {
    return {};
  }
  LoadedModule module{.start = found.start,
                      .end = found.end,
                      .bias = found.bias,
                      .unwind_table = found.unwind_table};
  // With the name in it, this tells apart two libraries that were loaded in turn at one address.
  const char* name = found.name;
  const std::uint64_t mapping_hash = hash_text(mix(module.start, module.end), name);

  const std::uint32_t count = module_count.load(std::memory_order_relaxed);
  std::uint32_t index = 0;
  while (index < count && mapping_hashes[index].load(std::memory_order_acquire) != mapping_hash) {
    ++index;
  }
  if (index == count) {
    index = publish(module, name, mapping_hash);
  }
  if (index != Frame::kNoModule) {
    module.index = static_cast<std::uint16_t>(index);
    module.file_hash = file_hashes[index];
    module.kind = module_kinds[index];
  }
  return module;
}

}  // namespace laggard::stacks
