#include "sampler/runtime/coarray_code.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <span>
#include <string_view>
#include <vector>

#include "sampler/runtime/symbols.hpp"

namespace laggard::runtime {

constinit CoarrayCode coarray_code;

namespace {

std::atomic<const std::vector<CodeRange>*> coarray_functions;

/// Empty if it does not lie within the file.
template <typename Entry>
std::span<const Entry> table_in(std::string_view file, std::uint64_t offset, std::uint64_t bytes) {
  if (offset > file.size() || bytes > file.size() - offset) {
    return {};
  }
  return {reinterpret_cast<const Entry*>(file.data() + offset), bytes / sizeof(Entry)};
}

template <typename Visitor>
void visit_symbols(std::string_view file, const Visitor& visit) {
  const auto head = table_in<Elf64_Ehdr>(file, 0, sizeof(Elf64_Ehdr));
  const auto sections = head.empty() ? std::span<const Elf64_Shdr>{}
                                     : table_in<Elf64_Shdr>(file, head[0].e_shoff,
                                                            head[0].e_shnum * sizeof(Elf64_Shdr));
  for (const Elf64_Shdr& section : sections) {
    if ((section.sh_type != SHT_SYMTAB && section.sh_type != SHT_DYNSYM) ||
        section.sh_link >= sections.size()) {
      continue;
    }
    const Elf64_Shdr& strings = sections[section.sh_link];
    const auto letters = table_in<char>(file, strings.sh_offset, strings.sh_size);
    const std::string_view names(letters.data(), letters.size());
    for (const Elf64_Sym& symbol : table_in<Elf64_Sym>(file, section.sh_offset, section.sh_size)) {
      const std::string_view rest =
          names.substr(std::min<std::size_t>(symbol.st_name, names.size()));
      visit(symbol, rest.substr(0, rest.find('\0')));
    }
  }
}

void take_coarray_symbols(std::string_view file, std::uintptr_t base) {
  std::vector<CodeRange> functions;
  CoarrayCode code;
  bool is_in_its_source = false;  // Local symbols follow the name of their source file.
  visit_symbols(file, [&](const Elf64_Sym& symbol, std::string_view name) {
    if (ELF64_ST_TYPE(symbol.st_info) == STT_FILE) {
      is_in_its_source = name.starts_with("mpi_caf.");
    }
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) {
      return;
    }
    const CodeRange range{base + symbol.st_value, symbol.st_size};
    CodeRange* const special = name == "mutex_lock"                 ? &code.lock
                               : name == "mutex_unlock"             ? &code.unlock
                               : name == "_gfortran_caf_event_post" ? &code.event_post
                               : name == "_gfortran_caf_event_wait" ? &code.event_wait
                                                                    : nullptr;
    if (special != nullptr) {
      *special = range;
    }
    if (special != nullptr || name.starts_with("_gfortran_caf_") || name == "finalize_internal" ||
        (is_in_its_source && ELF64_ST_BIND(symbol.st_info) == STB_LOCAL)) {
      functions.push_back(range);
    }
  });
  if (code.event_wait.size != 0) {
    coarray_code = code;
    coarray_functions = new std::vector<CodeRange>(std::move(functions));
  }
}

void read_coarray_module(std::uintptr_t address) {
  Dl_info place{};
  link_map* module = nullptr;
  if (dladdr1(reinterpret_cast<void*>(address), &place, reinterpret_cast<void**>(&module),
              RTLD_DL_LINKMAP) == 0) {
    return;
  }
  const int file =
      open(module->l_name[0] == '\0' ? "/proc/self/exe" : module->l_name, O_RDONLY | O_CLOEXEC);
  if (file < 0) {
    return;
  }
  struct stat status {};
  void* const contents = fstat(file, &status) == 0
                             ? mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, file, 0)
                             : MAP_FAILED;
  close(file);
  if (contents != MAP_FAILED) {
    take_coarray_symbols({static_cast<const char*>(contents), std::size_t(status.st_size)},
                         module->l_addr);
    munmap(contents, status.st_size);
  }
}

}  // namespace

void find_coarray_code(std::uintptr_t address) {
  static std::atomic_flag has_looked;
  const int saved_errno = errno;
  if (!has_looked.test_and_set() && find_symbol("_gfortran_set_args") != nullptr) {
    read_coarray_module(address);
  }
  errno = saved_errno;
}

bool is_coarray_code(std::uintptr_t return_address) {
  const std::vector<CodeRange>* const functions = coarray_functions;
  return functions != nullptr && std::ranges::any_of(*functions, [&](const CodeRange& function) {
           return function.called(return_address);
         });
}

}  // namespace laggard::runtime
