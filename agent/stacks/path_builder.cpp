#include "agent/stacks/path_builder.hpp"

#include "agent/stacks/openmp_functions.hpp"
#include "reducer/model/thread_observation.hpp"

namespace laggard {
namespace {

using Inside = PartialPath::Inside;
using stacks::ModuleKind;

/// The function by which a library was entered; 0 in one of its linker's stubs.
FunctionId entry_function(const PartialPath& partial, CodeAddress code) {
  if (!partial.called_import.empty()) {
    return code.module->function_imported_as(partial.called_import);
  }
  const Location& location = code.module->locate(code.address);
  return location.frames.empty() ? 0 : location.frames.front().function;
}

}  // namespace

const Callers* PathBuilder::find(std::uint64_t hash) const {
  const auto found = callers_.find(hash);
  return found == callers_.end() ? nullptr : &found->second;
}

const Callers& PathBuilder::add(std::uint64_t hash, std::span<const CodeAddress> frames,
                                bool is_complete) {
  if (callers_.size() >= most_stacks_) {
    return placeholder("(folded)");
  }
  Callers callers;
  if (!is_complete) {
    callers = placeholder("(incomplete stack)");
  } else if (!frames.empty()) {
    frames = frames.first(frames.size() - 1);  // _start, or clone
  }
  for (; !frames.empty(); frames = frames.first(frames.size() - 1)) {
    advance_over_call(callers.partial, frames.back());
    if (callers.partial.is_worker && callers.partial.region_body != 0) {
      callers.worker_frames.push_back(frames.back());
    }
  }
  return callers_.try_emplace(hash, std::move(callers)).first->second;
}

const Callers& PathBuilder::placeholder(std::string_view reason) {
  auto [entry, is_new] = callers_.try_emplace(id_of_text(reason));
  if (is_new) {
    push(entry->second.partial, label(reason), false);
    entry->second.partial.inside = Inside::program;
  }
  return entry->second;
}

PartialPath PathBuilder::finish(const Callers& callers, std::optional<CodeAddress> leaf) {
  PartialPath partial = callers.partial;
  if (leaf) {
    advance(partial, *leaf);
  }
  if (partial.path == 0) {
    push(partial, label("(system code)"), false);
  }
  return partial;
}

PartialPath PathBuilder::finish_under(PathId region, const Callers& callers,
                                      std::optional<CodeAddress> leaf) {
  if (rebased_.size() >= most_stacks_) {
    rebased_.clear();
  }
  auto [entry, is_new] =
      rebased_.try_emplace(combine_ids(region, reinterpret_cast<std::uintptr_t>(&callers)));
  PartialPath& base = entry->second;
  if (is_new) {
    base.path = base.region = region == 0 ? orphan_region() : region;
    base.function = names_.path(base.path).function;
    base.owner = names_.path(base.path).owner;
    base.inside = Inside::openmp;
    base.is_worker = true;
    for (const CodeAddress& frame : callers.worker_frames) {
      advance_over_call(base, frame);
    }
  }
  PartialPath partial = base;
  if (leaf) {
    advance(partial, *leaf);
  }
  return partial;
}

PathId PathBuilder::path_in_mpi(const PartialPath& partial, SiteId site) {
  auto [call, is_new] = mpi_calls_.try_emplace(site);
  if (is_new) {
    const std::string& name = names_.site(site).call;
    call->second = label(name.empty() ? "(MPI)" : name);
  }
  return names_.add_path(partial.mpi_caller != 0 ? partial.mpi_caller : partial.path, call->second,
                         false);
}

PathId PathBuilder::orphan_region() {
  return names_.add_path(0, label(kParallelRegionName), false);
}

void PathBuilder::advance_over_call(PartialPath& partial, CodeAddress code) {
  advance(partial, code);
  if (code.module != nullptr && code.module->kind() == ModuleKind::program &&
      partial.inside != Inside::hidden) {
    partial.called_import = code.module->symbols().import_called_before(code.address + 1);
  }
}

void PathBuilder::advance(PartialPath& partial, CodeAddress code) {
  if (partial.inside == Inside::hidden) {
    return;
  }
  if (code.module == nullptr) {
    push(partial, label("(unknown code)"), false);
    return;
  }
  const ModuleKind kind = code.module->kind();
  if ((kind == ModuleKind::laggard || kind == ModuleKind::mpi) && partial.mpi_caller == 0) {
    partial.mpi_caller = partial.path;
  }
  switch (kind) {
    case ModuleKind::laggard:
      return;
    case ModuleKind::mpi:
      push(partial, entry_function(partial, code), false);
      partial.inside = Inside::hidden;
      break;
    case ModuleKind::system:
      if (partial.inside == Inside::program) {
        push(partial, entry_function(partial, code), false);
        partial.inside = Inside::library;
      }
      break;
    case ModuleKind::openmp:
      enter_openmp(partial, code);
      break;
    case ModuleKind::program:
      enter_program(partial, code);
      break;
  }
  partial.called_import = {};
}

void PathBuilder::enter_program(PartialPath& partial, CodeAddress code) {
  bool is_called_by_openmp = partial.inside == Inside::openmp;
  const Location& location = is_called_by_openmp ? code.module->locate_in_region_body(code.address)
                                                 : code.module->locate(code.address);
  if (is_called_by_openmp) {
    partial.activity = COMPUTING;
    partial.inside = Inside::program;
    if (partial.region != 0 && partial.region_body == 0) {
      partial.region_body = combine_ids(code.module->hash(), location.function_start);
    }
  }
  for (const NamedFrame& frame : location.frames) {
    if (frame.activity != COMPUTING) {
      if (frame.activity == IN_MPI) {
        partial.mpi_caller = partial.path;
      } else {
        partial.activity = frame.activity;
      }
      push(partial, frame.function, false);
      partial.inside = Inside::hidden;
      return;
    }
    if (frame.is_own) {
      // GCC names a region's body after the function that holds it.
      if (!is_called_by_openmp || frame.function != partial.owner) {
        push(partial, frame.function, true);
      }
      partial.line = frame.line;
      partial.inside = Inside::program;
    } else if (partial.inside == Inside::program) {
      push(partial, frame.function, false);
      partial.inside = Inside::library;
    }
    is_called_by_openmp = false;
  }
}

void PathBuilder::enter_openmp(PartialPath& partial, CodeAddress code) {
  if (partial.inside == Inside::openmp) {
    return;
  }
  const bool is_new_thread = partial.inside == Inside::start_up;
  partial.inside = Inside::openmp;
  FunctionId entry = 0;
  if (!is_new_thread) {
    if (!is_openmp_entry(partial.called_import)) {
      partial.called_import = {};
    }
    entry = entry_function(partial, code);
  }
  const std::string& name = names_.function(entry).name;
  // The runtime is reached namelessly when a function ends by jumping to it. Compilers do that for
  // the start of a region, and inside one for the barrier after a loop.
  const bool is_nameless = !is_openmp_entry(name);
  if (starts_parallel_region(name) || (is_nameless && partial.region == 0)) {
    push(partial, label(kParallelRegionName), false);
    partial.region = partial.region == 0 ? partial.path : partial.region;
    partial.is_worker = partial.is_worker || is_new_thread;
    partial.activity = THREAD_BARRIER;
  } else {
    push(partial, is_nameless ? label("(OpenMP barrier)") : entry, false);
    partial.activity = is_nameless ? THREAD_BARRIER : activity_in_openmp(name);
  }
}

void PathBuilder::push(PartialPath& partial, FunctionId function, bool is_own) {
  // Direct recursion is one frame, however deep.
  if (function == 0 || function == partial.function) {
    return;
  }
  partial.path = names_.add_path(partial.path, function, is_own);
  partial.function = function;
  if (is_own) {
    partial.owner = function;
  }
}

FunctionId PathBuilder::label(std::string_view text) {
  return names_.add_function(text, "", "");
}

}  // namespace laggard
