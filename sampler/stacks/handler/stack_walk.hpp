#pragma once

#include <array>
#include <cstdint>

#include "sampler/stacks/handler/modules.hpp"
#include "sampler/stacks/handler/own_memory.hpp"

namespace laggard::stacks {

/// One thread's rules, by frame. All zeros is its initial state.
struct RuleCache {
  struct alignas(64) Entry {
    std::uint64_t key;
    FrameRule rule;
  };
  std::array<Entry, 1024> entries;
};

/// Goes outwards through the calling thread's frames. It cannot fault, whatever they hold.
class StackWalk {
 public:
  /// `cache` may be null.
  StackWalk(const Registers& registers, RuleCache* cache);

  /// Moves to the caller, if there is one in a known module.
  bool step();

  [[nodiscard]] std::uint64_t address() const { return registers_.values[Registers::kIp]; }
  [[nodiscard]] const LoadedModule& module() const { return module_; }
  [[nodiscard]] Frame frame() const { return {address() - module_.bias, module_.index}; }
  [[nodiscard]] bool is_at_outermost() const { return is_at_outermost_; }

 private:
  FrameRule current_rule();

  Registers registers_;
  RuleCache* cache_;
  LoadedModule module_;
  OwnMemory memory_;
  bool is_at_outermost_ = false;
};

}  // namespace laggard::stacks
