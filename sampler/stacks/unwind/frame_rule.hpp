#pragma once

// How to get from a frame to its caller's, in a form that takes a few loads to apply.

#include <array>
#include <cstddef>
#include <cstdint>

namespace laggard::stacks {

/// Memory that may or may not be there.
class Memory {
 public:
  virtual bool read(std::uint64_t address, std::uint64_t& word) = 0;

 protected:
  ~Memory() = default;
};

/// By their DWARF numbers.
struct Registers {
  static constexpr std::uint8_t kBx = 3;
  static constexpr std::uint8_t kBp = 6;
  static constexpr std::uint8_t kSp = 7;
  static constexpr std::uint8_t kIp = 16;
  static constexpr std::uint8_t kCount = 17;

  std::array<std::uint64_t, kCount> values;
  std::uint32_t known = 0;

  [[nodiscard]] bool has(std::uint8_t number) const { return ((known >> number) & 1U) != 0; }
  void set(std::uint8_t number, std::uint64_t value) {
    values[number] = value;
    known |= 1U << number;
  }
};

/// One of: base + first; *(base + first) + second; *(*(base + first) + second).
struct Formula {
  static constexpr std::uint8_t kUnknown = Registers::kCount;
  std::int32_t first = 0;
  std::int32_t second = 0;
  std::uint8_t base = kUnknown;
  std::uint8_t loads = 0;
};

struct FrameRule {
  enum class Kind : std::uint8_t { unknown, call, signal, outermost };
  /// The registers that compilers use to find frames.
  static constexpr std::array<std::uint8_t, 4> kRestored{Registers::kSp, Registers::kIp,
                                                         Registers::kBp, Registers::kBx};
  std::array<Formula, kRestored.size()> formulas;
  Kind kind = Kind::unknown;

  [[nodiscard]] std::uint8_t frame_base() const { return formulas[0].base; }
};

/// Turns a frame's registers into its caller's, with the instruction pointer inside the call.
/// Leaves them alone and returns false if there is no plausible caller.
bool step_to_caller(const FrameRule& rule, Memory& stack, Registers& registers);

}  // namespace laggard::stacks
