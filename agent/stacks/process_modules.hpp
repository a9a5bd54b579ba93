#pragma once

#include <sys/types.h>

#include <cstdint>
#include <vector>

#include "agent/stacks/code_module.hpp"
#include "sampler/stacks/stack_area.hpp"

namespace laggard {

/// Where one process has loaded its modules, from the table that it publishes.
class ProcessModules {
 public:
  struct Mapping {
    CodeModule* module = nullptr;
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    std::uint64_t bias = 0;
    std::uint64_t unwind_table = 0;

    [[nodiscard]] CodeAddress code_at(std::uint64_t address) const {
      return {module, address - bias};
    }
  };

  ProcessModules(CodeModules& modules, const stacks::ModuleTable& table, pid_t pid)
      : modules_(modules), table_(table), pid_(pid) {}

  /// Takes in what the process has published since.
  void refresh();

  CodeAddress code_of(stacks::Frame frame);

  /// By an address in the process. Null if no module is there; valid until the next refresh.
  [[nodiscard]] const Mapping* mapping_at(std::uint64_t address) const;

  [[nodiscard]] const std::vector<Mapping>& mappings() const { return mappings_; }

 private:
  CodeModules& modules_;
  const stacks::ModuleTable& table_;
  pid_t pid_;
  std::vector<Mapping> mappings_;
};

}  // namespace laggard
