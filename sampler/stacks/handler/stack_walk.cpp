#include "sampler/stacks/handler/stack_walk.hpp"

#include <bit>

#include "sampler/stacks/unwind/rule_finder.hpp"

namespace laggard::stacks {

StackWalk::StackWalk(const Registers& registers, RuleCache* cache)
    : registers_(registers), cache_(cache), module_(find_module(address())) {}

FrameRule StackWalk::current_rule() {
  if (cache_ == nullptr || module_.index == Frame::kNoModule) {
    return find_rule(memory_, module_.unwind_table, address());
  }
  const auto key = std::bit_cast<std::uint64_t>(frame());
  RuleCache::Entry& entry = cache_->entries[mix(0, key) % cache_->entries.size()];
  if (entry.key != key) {
    entry = {key, find_rule(memory_, module_.unwind_table, address())};
  }
  return entry.rule;
}

bool StackWalk::step() {
  const FrameRule rule = current_rule();
  is_at_outermost_ = rule.kind == FrameRule::Kind::outermost;
  if (!step_to_caller(rule, memory_, registers_)) {
    return false;
  }
  if (!module_.contains(address())) {
    module_ = find_module(address());
  }
  return module_.contains(address());
}

}  // namespace laggard::stacks
