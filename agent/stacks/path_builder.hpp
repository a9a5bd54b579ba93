#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "agent/stacks/code_module.hpp"

namespace laggard {

/// What a stack's frames, from the outermost down to some point, amount to.
struct PartialPath {
  enum class Inside : std::uint8_t { start_up, program, library, openmp, hidden };
  PathId path = 0;
  PathId mpi_caller = 0;          ///< the path before the first frame of Laggard or MPI
  PathId region = 0;              ///< the path of the outermost parallel region
  std::uint64_t region_body = 0;  ///< identifies the code that it runs; 0 while waiting at its end
  FunctionId function = 0;        ///< the last on the path
  FunctionId owner = 0;
  std::string_view called_import;  ///< by the last frame
  LineIndex line = 0;
  Activity activity = COMPUTING;
  Inside inside = Inside::start_up;
  bool is_worker = false;  ///< an OpenMP runtime started the thread
};

/// All of a stack's frames but the innermost.
struct Callers {
  PartialPath partial;
  /// A worker's frames from its region's body on, to be put under the code that started the region.
  std::vector<CodeAddress> worker_frames;
};

/// Turns stacks into call paths, cutting the insides of libraries, and remembers them by hash.
class PathBuilder {
 public:
  explicit PathBuilder(Names& names) : names_(names) {}

  /// Null if the hash is new.
  [[nodiscard]] const Callers* find(std::uint64_t hash) const;

  /// `frames` are innermost first. The result lives as long as the builder.
  const Callers& add(std::uint64_t hash, std::span<const CodeAddress> frames, bool is_complete);

  /// From now on, the callers of a stack that is not known yet are "(folded)".
  void fold_new_stacks() { most_stacks_ = callers_.size(); }

  /// A stack of which nothing is known but the reason.
  const Callers& placeholder(std::string_view reason);

  [[nodiscard]] PartialPath finish(const Callers& callers, std::optional<CodeAddress> leaf);

  /// The same for a worker, under the path of a parallel region; 0 if that is not known.
  [[nodiscard]] PartialPath finish_under(PathId region, const Callers& callers,
                                         std::optional<CodeAddress> leaf);

  /// The path of a sample in the MPI call of `site`.
  PathId path_in_mpi(const PartialPath& partial, SiteId site);

  /// The path of a parallel region that no known code started.
  PathId orphan_region();

 private:
  void advance(PartialPath& partial, CodeAddress code);
  void advance_over_call(PartialPath& partial, CodeAddress code);
  void enter_program(PartialPath& partial, CodeAddress code);
  void enter_openmp(PartialPath& partial, CodeAddress code);
  void push(PartialPath& partial, FunctionId function, bool is_own);
  FunctionId label(std::string_view text);

  Names& names_;
  std::size_t most_stacks_ = 100'000;
  std::unordered_map<std::uint64_t, Callers> callers_;
  std::unordered_map<std::uint64_t, PartialPath> rebased_;
  std::unordered_map<SiteId, FunctionId> mpi_calls_;
};

}  // namespace laggard
