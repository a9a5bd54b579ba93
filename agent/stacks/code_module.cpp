#include "agent/stacks/code_module.hpp"

#include <fmt/format.h>

#include "agent/symbols/function_names.hpp"

namespace laggard {
namespace {

std::uint64_t hash_of_file(std::string_view path, std::uint64_t build_id) {
  return combine_ids(id_of_text(path), build_id);
}

/// Such names recur all over a program, and would merge unrelated code into one row.
bool is_nameless_body(std::string_view function) {
  return function.empty() || function.starts_with(".omp") || function.starts_with("__omp_") ||
         function == "operator()";
}

}  // namespace

CodeModule::CodeModule(const std::string& path, std::uint64_t build_id, pid_t user, Names& names,
                       const RuntimeTable& runtimes)
    : names_(names),
      runtimes_(runtimes),
      name_(stacks::file_name_of(path)),
      hash_(hash_of_file(path, build_id)),
      kind_(stacks::kind_of_module(path)) {
  source_.path = path;
  source_.build_id = build_id;
  source_.wants_lines = kind_ == stacks::ModuleKind::program;
  source_.other_paths.emplace_back(fmt::format("/proc/{}/root{}", user, path));
  if (build_id != 0) {
    source_.other_paths.emplace_back(fmt::format("/proc/{}/exe", user));
  }
}

bool CodeModule::lacks_file() const {
  return kind_ == stacks::ModuleKind::program && symbols_ && !symbols_->has_file();
}

ModuleSymbols& CodeModule::symbols() {
  return symbols_ ? *symbols_ : symbols_.emplace(source_);
}

void CodeModule::drop_debug_data() {
  source_.wants_lines = false;
  if (symbols_) {
    symbols_->drop_debug_data();
  }
}

const Location& CodeModule::locate(std::uint64_t address) {
  constexpr std::size_t kMostLocations = 100'000;
  if (const auto known = locations_.find(address); known != locations_.end()) {
    return known->second;
  }
  if (locations_.size() >= kMostLocations) {
    locations_.clear();
  }
  return locations_.emplace(address, name_location(address)).first->second;
}

const Location& CodeModule::locate_in_region_body(std::uint64_t address) {
  const Location& location = locate(address);
  if (location.has_symbol || location.function_start == 0) {
    return location;
  }
  auto [body, is_new] = nameless_bodies_.try_emplace(location.function_start, location);
  if (const auto user = is_new ? symbols().user_of_function(body->first) : std::nullopt) {
    body->second.frames = locate(*user).frames;
  }
  return body->second;
}

Location CodeModule::name_location(std::uint64_t address) {
  const CodeDescription code = symbols().describe(address);
  Location location{
      .frames = {}, .function_start = code.function_start, .has_symbol = code.has_symbol};
  for (const SourceFrame& source : code.frames) {
    NamedFrame frame;
    // `caf` links OpenCoarrays into the program, where it is MPI's binding all the same.
    frame.activity = std::string_view(source.function).starts_with("_gfortran_caf_")
                         ? IN_MPI
                         : runtimes_.activity_of(source.function);
    frame.is_own = kind_ == stacks::ModuleKind::program && !source.is_standard_library &&
                   frame.activity == COMPUTING;
    if (source.is_standard_library && !location.frames.empty() && !location.frames.back().is_own) {
      continue;
    }
    if (!is_nameless_body(source.function)) {
      frame.function = names_.add_function(source.function, name_, source.declared_in);
    }
    if (frame.is_own) {
      frame.line = names_.add_line({std::string(source.file), source.line});
    }
    location.frames.push_back(frame);
  }
  return location;
}

FunctionId CodeModule::function_imported_as(std::string_view symbol) {
  auto [entry, is_new] = imported_functions_.try_emplace(symbol.data());
  if (is_new) {
    entry->second = names_.add_function(readable_name(symbol), name_, "");
  }
  return entry->second;
}

CodeModule* CodeModules::find_or_add(const std::string& path, std::uint64_t build_id, pid_t user) {
  constexpr std::size_t kMostModules = 8192;
  const std::uint64_t hash = hash_of_file(path, build_id);
  if (modules_.size() >= kMostModules && !modules_.contains(hash)) {
    return nullptr;
  }
  CodeModule& module =
      modules_.try_emplace(hash, path, build_id, user, names_, runtimes_).first->second;
  if (!wants_debug_data_) {
    module.drop_debug_data();
  }
  return &module;
}

void CodeModules::drop_debug_data() {
  wants_debug_data_ = false;
  for (auto& [hash, module] : modules_) {
    module.drop_debug_data();
  }
}

}  // namespace laggard
