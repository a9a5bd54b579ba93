#include "agent/symbols/module_symbols.hpp"

#include <fmt/format.h>

#include <cstring>

#include "agent/symbols/call_instructions.hpp"
#include "agent/symbols/debug_info.hpp"
#include "agent/symbols/function_names.hpp"
#include "agent/symbols/symbol_table.hpp"

namespace laggard {
namespace {

std::unique_ptr<ElfFile> open_build(const std::filesystem::path& path, std::uint64_t build_id) {
  auto file = ElfFile::open(path);
  if (!file) {
    return nullptr;
  }
  std::uint64_t found = 0;
  if (const auto id = file->build_id(); id.size() >= sizeof found) {
    std::memcpy(&found, id.data(), sizeof found);
  }
  return build_id == 0 || found == build_id ? std::move(file) : nullptr;
}

SourceFrame frame_of(std::string_view symbol, const DebugScope& scope) {
  return {.function = readable_name(symbol),
          .declared_in = scope.declared_in,
          .file = scope.file,
          .line = scope.line,
          .is_standard_library =
              is_standard_library_symbol(symbol) || is_standard_library_header(scope.declared_in)};
}

}  // namespace

struct ModuleSymbols::Parts {
  Source source;
  std::unique_ptr<ElfFile> file;
  std::unique_ptr<ElfFile> debug_file;
  std::optional<SymbolTable> symbols;
  std::unique_ptr<DebugInfo> debug_info;
  std::optional<std::unordered_map<std::uint64_t, std::string_view>> imports;

  const SymbolTable& load_symbols() {
    if (symbols) {
      return *symbols;
    }
    if (file->section(".debug_info") == nullptr) {
      debug_file = file->open_debug_file(source.path.parent_path());
    }
    if (source.wants_lines) {
      debug_info = DebugInfo::read(debug_file ? *debug_file : *file);
    }
    return symbols.emplace(debug_file && debug_file->section(".symtab") != nullptr ? *debug_file
                                                                                   : *file);
  }

  [[nodiscard]] std::string name_by_offset(std::uint64_t offset) const {
    return fmt::format("{}+{:#x}", source.path.filename().native(), offset);
  }
};

ModuleSymbols::ModuleSymbols(const Source& source) : parts_(std::make_unique<Parts>()) {
  parts_->source = source;
  parts_->file = open_build(source.path, source.build_id);
  for (const auto& path : source.other_paths) {
    if (!parts_->file) {
      parts_->file = open_build(path, source.build_id);
    }
  }
}

ModuleSymbols::~ModuleSymbols() = default;

bool ModuleSymbols::has_file() const {
  return parts_->file != nullptr;
}

void ModuleSymbols::drop_debug_data() {
  parts_->source.wants_lines = false;
  parts_->debug_info.reset();
}

CodeDescription ModuleSymbols::describe(std::uint64_t address) {
  CodeDescription code;
  if (!has_file()) {
    // With no telling where functions start, one row is better than one for each instruction.
    code.frames.emplace_back().function = parts_->source.path.filename();
    return code;
  }
  if (is_linker_stub(*parts_->file, address)) {
    return code;
  }
  const SymbolTable::Symbol* symbol = parts_->load_symbols().last_before(address);
  const std::uint64_t start = function_start_before(*parts_->file, address).value_or(0);
  // Functions in assembly language often have no size.
  code.has_symbol = symbol != nullptr && (address - symbol->address < symbol->size ||
                                          (symbol->size == 0 && symbol->address >= start));
  code.function_start = code.has_symbol ? symbol->address : start;

  auto scopes =
      parts_->debug_info ? parts_->debug_info->scopes_at(address) : std::vector<DebugScope>();
  if (scopes.empty()) {
    scopes.emplace_back();
  }
  code.frames.push_back(frame_of(code.has_symbol ? symbol->name : scopes.front().name, scopes[0]));
  if (code.frames.front().function.empty()) {
    code.frames.front().function = parts_->name_by_offset(start);
  }
  for (const DebugScope& scope : std::span(scopes).subspan(1)) {
    code.frames.push_back(frame_of(scope.name, scope));
  }
  return code;
}

std::optional<CallTarget> ModuleSymbols::call_before(std::uint64_t return_address) const {
  return has_file() ? laggard::call_before(*parts_->file, return_address) : std::nullopt;
}

std::optional<std::uint64_t> ModuleSymbols::user_of_function(std::uint64_t start) const {
  return has_file() ? nearest_load_of(*parts_->file, start) : std::nullopt;
}

std::string_view ModuleSymbols::import_called_before(std::uint64_t return_address) {
  const auto call = call_before(return_address);
  if (!call || call->kind != CallTarget::Kind::linked) {
    return {};
  }
  auto& imports =
      parts_->imports ? *parts_->imports : parts_->imports.emplace(read_imports(*parts_->file));
  const auto found = imports.find(call->address);
  return found == imports.end() ? std::string_view() : found->second;
}

}  // namespace laggard
