#include "sampler/stacks/unwind/frame_rule.hpp"

namespace laggard::stacks {
namespace {

bool evaluate(const Formula& formula, const Registers& registers, Memory& stack,
              std::uint64_t& value) {
  if (!registers.has(formula.base)) {
    return false;
  }
  value = registers.values[formula.base] + static_cast<std::uint64_t>(formula.first);
  if (formula.loads == 0) {
    return true;
  }
  // A wrong rule must not send us reading through the heap, or a device's registers.
  constexpr std::uint64_t kRedZoneBytes = 128;
  constexpr std::uint64_t kLargestFrameBytes = std::uint64_t{16} << 30U;
  const auto load = [&] {
    const std::uint64_t height = value - (registers.values[Registers::kSp] - kRedZoneBytes);
    return height < kLargestFrameBytes && stack.read(value, value);
  };
  if (!load()) {
    return false;
  }
  value += static_cast<std::uint64_t>(formula.second);
  return formula.loads == 1 || load();
}

}  // namespace

bool step_to_caller(const FrameRule& rule, Memory& stack, Registers& registers) {
  const bool is_call = rule.kind == FrameRule::Kind::call;
  if (!is_call && rule.kind != FrameRule::Kind::signal) {
    return false;
  }
  Registers caller{};
  for (std::size_t index = 0; index < rule.formulas.size(); ++index) {
    if (std::uint64_t value = 0; evaluate(rule.formulas[index], registers, stack, value)) {
      caller.set(FrameRule::kRestored[index], value);
    }
  }
  if (!caller.has(Registers::kSp) || !caller.has(Registers::kIp)) {
    return false;
  }
  if (is_call) {
    if (caller.values[Registers::kSp] < registers.values[Registers::kSp]) {
      return false;
    }
    // A call that never returns may be its function's last instruction.
    --caller.values[Registers::kIp];
  }
  registers = caller;
  return true;
}

}  // namespace laggard::stacks
