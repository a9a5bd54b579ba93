#include "agent/stacks/remote_stack.hpp"

#include <sys/uio.h>

#include <cstring>
#include <map>

#include "agent/symbols/call_instructions.hpp"
#include "sampler/stacks/unwind/rule_finder.hpp"

namespace laggard {
namespace {

using stacks::FrameRule;
using stacks::kPageBytes;
using stacks::Registers;

/// Copies each page when it is first read.
class RemoteMemory final : public stacks::Memory {
 public:
  explicit RemoteMemory(pid_t pid) : pid_(pid) {}

  bool read(std::uint64_t address, std::uint64_t& word) override {
    const std::uint64_t offset = address % kPageBytes;
    if (offset + sizeof word > kPageBytes) {
      return copy(address, &word, sizeof word);
    }
    auto [page, is_new] = pages_.try_emplace(address - offset);
    if (is_new && !copy(page->first, page->second.data(), kPageBytes)) {
      pages_.erase(page);
      return false;
    }
    std::memcpy(&word, &page->second[offset], sizeof word);
    return true;
  }

 private:
  bool copy(std::uint64_t address, void* into, std::size_t bytes) const {
    const iovec local{into, bytes};
    const iovec remote{reinterpret_cast<void*>(address), bytes};
    return process_vm_readv(pid_, &local, 1, &remote, 1, 0) == static_cast<ssize_t>(bytes);
  }

  pid_t pid_;
  std::map<std::uint64_t, std::array<std::byte, kPageBytes>> pages_;
};

class RemoteUnwinder {
 public:
  RemoteUnwinder(pid_t pid, const ProcessModules& modules) : memory_(pid), modules_(modules) {}

  /// Appends frames, and returns whether it reached the outermost.
  bool walk(Registers registers, std::vector<CodeAddress>& frames) {
    while (frames.size() <= stacks::kMaxFrames) {
      const std::uint64_t address = registers.values[Registers::kIp];
      const ProcessModules::Mapping* mapping = modules_.mapping_at(address);
      if (mapping == nullptr) {
        return false;
      }
      frames.push_back(mapping->code_at(address));
      const FrameRule rule = rule_at(*mapping, address);
      if (rule.kind == FrameRule::Kind::outermost) {
        return true;
      }
      if (rule.kind == FrameRule::Kind::call && !registers.has(rule.frame_base())) {
        return walk_from_scan(*mapping, registers, frames);
      }
      if (!stacks::step_to_caller(rule, memory_, registers)) {
        return false;
      }
    }
    return false;
  }

 private:
  enum class Match : std::uint8_t { no_call, some_call, call_to_function };

  FrameRule rule_at(const ProcessModules::Mapping& mapping, std::uint64_t address) {
    auto& rules = mapping.module->frame_rules();
    if (const auto known = rules.find(address - mapping.bias); known != rules.end()) {
      return known->second;
    }
    const FrameRule rule = stacks::find_rule(memory_, mapping.unwind_table, address);
    // All ranks share the rules, and this one may only have died under our hands.
    if (rule.kind != FrameRule::Kind::unknown) {
      rules.emplace(address - mapping.bias, rule);
    }
    return rule;
  }

  Match match_return_address(std::uint64_t word, std::uint64_t function) {
    const ProcessModules::Mapping* mapping = modules_.mapping_at(word);
    const auto call = mapping == nullptr
                          ? std::nullopt
                          : mapping->module->symbols().call_before(word - mapping->bias);
    if (!call) {
      return Match::no_call;
    }
    std::uint64_t target = mapping->bias + call->address;
    if (call->kind == CallTarget::Kind::linked) {
      memory_.read(target, target);
    }
    return target == function ? Match::call_to_function : Match::some_call;
  }

  /// The frame is found by a register that we lack, so look for its return address. The stack also
  /// holds stale ones, so prefer one that follows a call to this very function, and insist that
  /// the rest of the walk succeeds.
  bool walk_from_scan(const ProcessModules::Mapping& mapping, const Registers& registers,
                      std::vector<CodeAddress>& frames) {
    constexpr std::uint64_t kScannedBytes = std::uint64_t{256} * 1024;
    const std::uint64_t function =
        mapping.bias + mapping.module->locate(frames.back().address).function_start;
    const std::uint64_t bottom = registers.values[Registers::kSp];
    const std::size_t known_frames = frames.size();
    std::vector<std::uint64_t> other_slots;
    const auto walk_from = [&](std::uint64_t slot) {
      frames.resize(known_frames);
      Registers caller{};
      std::uint64_t return_address = 0;
      std::uint64_t saved_frame_pointer = 0;
      if (--attempts_left_ < 0 || !memory_.read(slot, return_address) ||
          !memory_.read(slot - 8, saved_frame_pointer)) {
        return false;
      }
      caller.set(Registers::kIp, return_address - 1);
      caller.set(Registers::kSp, slot + 8);
      caller.set(Registers::kBp, saved_frame_pointer);
      return walk(caller, frames);
    };
    // Calls leave their return address 8 bytes off the stack's alignment of 16.
    std::uint64_t word = 0;
    for (std::uint64_t slot = bottom | 8U;
         attempts_left_ > 0 && slot - bottom < kScannedBytes && memory_.read(slot, word);
         slot += 16) {
      const Match match = match_return_address(word, function);
      if (match == Match::call_to_function && walk_from(slot)) {
        return true;
      }
      if (match == Match::some_call) {
        other_slots.push_back(slot);
      }
    }
    for (const std::uint64_t slot : other_slots) {
      if (walk_from(slot)) {
        return true;
      }
    }
    frames.resize(known_frames);
    return false;
  }

  RemoteMemory memory_;
  const ProcessModules& modules_;
  int attempts_left_ = 32;
};

}  // namespace

RemoteStack unwind_remote_stack(pid_t pid, const ProcessModules& modules,
                                std::uint64_t stack_pointer, std::uint64_t instruction_pointer) {
  Registers registers{};
  registers.set(Registers::kSp, stack_pointer);
  registers.set(Registers::kIp, instruction_pointer);
  RemoteStack stack;
  stack.is_complete = RemoteUnwinder(pid, modules).walk(registers, stack.frames);
  if (stack.frames.empty()) {
    stack.frames.emplace_back();
  }
  return stack;
}

}  // namespace laggard
