#include "sampler/stacks/rank_without_mpi.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string_view>

#include "sampler/segment/environment.hpp"
#include "sampler/stacks/module_kind.hpp"

namespace laggard::stacks {
namespace {

using namespace std::string_view_literals;

struct RankVariables {
  const char* rank;
  const char* size;
};

/// Under mpirun inside an allocation, Slurm's variables are those of mpirun's daemons.
constexpr std::array kRankVariables{RankVariables{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                    RankVariables{"PMI_RANK", "PMI_SIZE"},
                                    RankVariables{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};

bool contains(std::string_view text, std::string_view part) {
  return memmem(text.data(), text.size(), part.data(), part.size()) != nullptr;
}

bool parent_has_variable(const char* name) {
  std::array<char, 64> path{};
  std::snprintf(path.data(), path.size(), "/proc/%d/environ", getppid());
  std::FILE* file = std::fopen(path.data(), "re");
  if (file == nullptr) {
    return false;  // Slurm's step daemon belongs to root.
  }
  const std::size_t length = std::strlen(name);
  char* entry = nullptr;
  std::size_t room = 0;
  bool has_it = false;
  while (!has_it && getdelim(&entry, &room, '\0', file) > 0) {
    has_it = std::strncmp(entry, name, length) == 0 && entry[length] == '=';
  }
  std::free(entry);
  std::fclose(file);
  return has_it;
}

bool is_system_command() {
  std::array<char, 16> start{};
  const ssize_t length = readlink("/proc/self/exe", start.data(), start.size());
  const std::string_view path(start.data(), std::max<ssize_t>(length, 0));
  return std::ranges::any_of(std::array{"/usr/bin/"sv, "/usr/sbin/"sv, "/bin/"sv, "/sbin/"sv},
                             [path](std::string_view folder) { return path.starts_with(folder); });
}

std::string_view dynamic_names_of(const dl_phdr_info& module, const Elf64_Phdr& dynamic) {
  std::uint64_t start = 0;
  std::size_t size = 0;
  for (auto* entry = reinterpret_cast<const Elf64_Dyn*>(module.dlpi_addr + dynamic.p_vaddr);
       entry->d_tag != DT_NULL; ++entry) {
    start = entry->d_tag == DT_STRTAB ? entry->d_un.d_ptr : start;
    size = entry->d_tag == DT_STRSZ ? entry->d_un.d_val : size;
  }
  // The loader relocates the entry, unless the segment is read-only.
  return {
      reinterpret_cast<const char*>(start < module.dlpi_addr ? start + module.dlpi_addr : start),
      size};
}

struct Traits {
  bool can_reach_other_code = false;
  bool has_gasnet = false;
};

int note_imports(dl_phdr_info* module, std::size_t /*size*/, void* data) {
  auto& traits = *static_cast<Traits*>(data);
  const ModuleKind kind = kind_of_module(module->dlpi_name);
  for (const Elf64_Phdr& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    if (kind == ModuleKind::program && segment.p_type == PT_DYNAMIC) {
      const std::string_view names = dynamic_names_of(*module, segment);
      traits.can_reach_other_code |= std::ranges::any_of(
          std::array{"execv"sv, "execl"sv, "posix_spawn"sv, "system\0"sv, "popen\0"sv, "dlopen\0"sv,
                     "execute_command_line"sv, "MPI_Init"sv},
          [names](std::string_view import) { return contains(names, import); });
    }
  }
  return traits.can_reach_other_code ? 1 : 0;
}

/// GASNet is linked statically, and marks its programs with a text that outlives stripping.
int find_gasnet(dl_phdr_info* module, std::size_t /*size*/, void* data) {
  constexpr std::size_t kMostSearchedBytes = std::size_t{64} << 20U;
  for (const Elf64_Phdr& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    if (segment.p_type == PT_LOAD && (segment.p_flags & (PF_R | PF_X)) == PF_R) {
      static_cast<Traits*>(data)->has_gasnet |=
          contains({reinterpret_cast<const char*>(module->dlpi_addr + segment.p_vaddr),
                    std::min<std::size_t>(segment.p_filesz, kMostSearchedBytes)},
                   "$GASNetCoreLibraryVersion");
    }
  }
  return 1;  // The program itself comes first.
}

bool will_never_call_mpi() {
  // The names of its libraries would not tell: GASNet shares PMIx, UCX and libfabric with MPI.
  if (dlsym(RTLD_NEXT, "PMPI_Init") != nullptr) {
    return false;
  }
  dlerror();
  Traits traits;
  dl_iterate_phdr(note_imports, &traits);
  if (traits.can_reach_other_code) {
    dl_iterate_phdr(find_gasnet, &traits);
  }
  return !traits.can_reach_other_code || traits.has_gasnet;
}

bool parent_runs_same_program() {
  std::array<char, 64> path{};
  std::snprintf(path.data(), path.size(), "/proc/%d/exe", getppid());
  struct stat parent {};
  struct stat own {};
  return stat(path.data(), &parent) == 0 && stat("/proc/self/exe", &own) == 0 &&
         parent.st_dev == own.st_dev && parent.st_ino == own.st_ino;
}

bool is_the_rank(const RankVariables& variables) {
  if (const char* named = std::getenv(environment::kRankProgram); named != nullptr && *named != 0) {
    return file_name_of(named) == program_invocation_short_name && !parent_runs_same_program();
  }
  return !is_system_command() && will_never_call_mpi() && !parent_has_variable(variables.rank);
}

int number_in(const char* variable) {
  const char* text = std::getenv(variable);
  return text == nullptr ? -1 : static_cast<int>(std::strtol(text, nullptr, 10));
}

}  // namespace

std::optional<LaunchedRank> rank_without_mpi() noexcept {
  const auto* variables = std::ranges::find_if(kRankVariables, [](const RankVariables& names) {
    return std::getenv(names.rank) != nullptr;
  });
  if (variables == kRankVariables.end()) {
    return std::nullopt;
  }
  const int saved_errno = errno;
  const LaunchedRank launched{number_in(variables->rank), number_in(variables->size)};
  const bool is_rank =
      launched.rank >= 0 && launched.rank < launched.world_size && is_the_rank(*variables);
  errno = saved_errno;
  return is_rank ? std::optional(launched) : std::nullopt;
}

}  // namespace laggard::stacks
