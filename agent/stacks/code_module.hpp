#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "agent/stacks/runtime_table.hpp"
#include "agent/symbols/module_symbols.hpp"
#include "reducer/model/names.hpp"
#include "sampler/stacks/module_kind.hpp"
#include "sampler/stacks/unwind/frame_rule.hpp"

namespace laggard {

struct NamedFrame {
  FunctionId function = 0;  ///< 0 for the body of a lambda or a region, which is its owner's code
  LineIndex line = 0;
  Activity activity = COMPUTING;  ///< by the runtime table
  bool is_own = true;
};

struct Location {
  std::vector<NamedFrame> frames;  ///< outermost first
  std::uint64_t function_start = 0;
  bool has_symbol = false;
};

/// A program or library, shared by all of the node's ranks. Addresses are those of its file.
class CodeModule {
 public:
  CodeModule(const std::string& path, std::uint64_t build_id, pid_t user, Names& names,
             const RuntimeTable& runtimes);

  [[nodiscard]] stacks::ModuleKind kind() const { return kind_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::uint64_t hash() const { return hash_; }
  /// Whether the program's code was sampled in it, and its file could not be read.
  [[nodiscard]] bool lacks_file() const;

  ModuleSymbols& symbols();
  void drop_debug_data();

  /// Valid until the next call.
  const Location& locate(std::uint64_t address);

  /// The same in code that an OpenMP runtime called. A region's body that has lost its symbol gets
  /// the name of the function that holds the region, as it would have with one.
  const Location& locate_in_region_body(std::uint64_t address);

  /// The function that another module called as `symbol`.
  FunctionId function_imported_as(std::string_view symbol);

  std::unordered_map<std::uint64_t, stacks::FrameRule>& frame_rules() { return frame_rules_; }

 private:
  Location name_location(std::uint64_t address);

  Names& names_;
  const RuntimeTable& runtimes_;
  ModuleSymbols::Source source_;
  std::string name_;
  std::uint64_t hash_;
  stacks::ModuleKind kind_;
  std::optional<ModuleSymbols> symbols_;
  std::unordered_map<std::uint64_t, Location> locations_;
  std::unordered_map<std::uint64_t, Location> nameless_bodies_;
  std::unordered_map<const char*, FunctionId> imported_functions_;
  std::unordered_map<std::uint64_t, stacks::FrameRule> frame_rules_;
};

/// An instruction; for a caller, one inside its call. `module` is null if it is in none.
struct CodeAddress {
  CodeModule* module = nullptr;
  std::uint64_t address = 0;
};

class CodeModules {
 public:
  CodeModules(Names& names, const RuntimeTable& runtimes) : names_(names), runtimes_(runtimes) {}

  /// Null once there are too many.
  CodeModule* find_or_add(const std::string& path, std::uint64_t build_id, pid_t user);

  /// Of the later modules too.
  void drop_debug_data();

 private:
  Names& names_;
  const RuntimeTable& runtimes_;
  std::map<std::uint64_t, CodeModule> modules_;
  bool wants_debug_data_ = true;
};

}  // namespace laggard
