// libunwind steps a made-up frame, in which each register and each word of the stack holds a
// number that says where it came from. The caller's registers then spell out the rule.

#include "sampler/stacks/unwind/rule_finder.hpp"

#include "sampler/stacks/unwind/libunwind_entries.hpp"

namespace laggard::stacks {

LibunwindEntries libunwind{};

namespace {

/// A register or a loaded word, plus an offset. As an address it lies outside any address space.
struct Symbolic {
  static constexpr std::uint64_t kMark = std::uint64_t{0x4a67} << 48U;
  static constexpr std::int64_t kZero = std::int64_t{1} << 31U;
  std::uint32_t source;  ///< registers first, then loads
  std::int32_t offset;

  static bool is_one(std::uint64_t word) { return (word >> 48U) == (kMark >> 48U); }
  static std::uint64_t word_for(std::uint32_t source) {
    return kMark | (std::uint64_t{source} << 32U) | kZero;
  }
  static Symbolic from(std::uint64_t word) {
    return {static_cast<std::uint16_t>(word >> 32U),
            static_cast<std::int32_t>(static_cast<std::uint32_t>(word) - kZero)};
  }
};

struct Trial {
  Memory& code;
  std::uint64_t unwind_table;
  std::uint64_t address;
  std::array<Symbolic, 24> loads{};
  std::uint32_t load_count = 0;
  int reads_left = 200'000;  ///< an unwind expression can loop for ever

  [[nodiscard]] Formula formula_for(std::uint64_t word) const {
    if (!Symbolic::is_one(word)) {
      return {};
    }
    std::array<std::int32_t, 3> offsets{};  // the last that is applied comes first
    Symbolic value = Symbolic::from(word);
    for (std::size_t depth = 0; depth < offsets.size(); ++depth) {
      offsets[depth] = value.offset;
      if (value.source < Registers::kCount) {
        if (depth == 2 && offsets[0] != 0) {
          break;
        }
        return {.first = value.offset,
                .second = depth == 0 ? 0 : offsets[depth - 1],
                .base = static_cast<std::uint8_t>(value.source),
                .loads = static_cast<std::uint8_t>(depth)};
      }
      if (value.source - Registers::kCount >= load_count) {
        break;
      }
      value = loads[value.source - Registers::kCount];
    }
    return {};
  }
};

int access_memory(unw_addr_space_t /*space*/, unw_word_t address, unw_word_t* word, int is_write,
                  void* argument) {
  auto& trial = *static_cast<Trial*>(argument);
  if (is_write != 0 || --trial.reads_left < 0) {
    return -UNW_EINVAL;
  }
  if (!Symbolic::is_one(address)) {
    return trial.code.read(address, *word) ? 0 : -UNW_EINVAL;
  }
  if (trial.load_count == trial.loads.size()) {
    return -UNW_EINVAL;
  }
  *word = Symbolic::word_for(Registers::kCount + trial.load_count);
  trial.loads[trial.load_count++] = Symbolic::from(address);
  return 0;
}

int access_register(unw_addr_space_t /*space*/, unw_regnum_t number, unw_word_t* word, int is_write,
                    void* argument) {
  if (is_write != 0 || number < 0 || number >= Registers::kCount) {
    return -UNW_EBADREG;
  }
  *word = number == Registers::kIp ? static_cast<Trial*>(argument)->address
                                   : Symbolic::word_for(static_cast<std::uint32_t>(number));
  return 0;
}

int find_procedure(unw_addr_space_t space, unw_word_t address, unw_proc_info_t* procedure,
                   int needs_unwind_info, void* argument) {
  auto& trial = *static_cast<Trial*>(argument);
  // Version 1, with a 32-bit count and a sorted table of 32-bit offsets, as all linkers write it.
  constexpr std::uint32_t kUsualHeader = 0x3b031b01;
  constexpr std::uint64_t kHeaderBytes = 12;
  std::uint64_t header = 0;
  std::uint64_t count = 0;
  if (!trial.code.read(trial.unwind_table, header) ||
      static_cast<std::uint32_t>(header) != kUsualHeader ||
      !trial.code.read(trial.unwind_table + 4, count)) {
    return -UNW_EINVAL;
  }
  unw_dyn_info_t table{};
  table.start_ip = address;
  table.end_ip = address + 1;
  table.format = UNW_INFO_FORMAT_REMOTE_TABLE;
  table.u.rti.segbase = trial.unwind_table;
  table.u.rti.table_data = trial.unwind_table + kHeaderBytes;
  table.u.rti.table_len = count >> 32U;
  // Told that there is no information, libunwind would go on to guess.
  return libunwind.search_table(space, address, &table, procedure, needs_unwind_info, argument) < 0
             ? -UNW_EINVAL
             : 0;
}

}  // namespace

unw_accessors_t rule_finder_accessors() {
  unw_accessors_t accessors{};
  accessors.find_proc_info = find_procedure;
  accessors.put_unwind_info = [](unw_addr_space_t, unw_proc_info_t*, void*) {};
  accessors.get_dyn_info_list_addr = [](unw_addr_space_t, unw_word_t*, void*) -> int {
    return -UNW_ENOINFO;
  };
  accessors.access_mem = access_memory;
  accessors.access_reg = access_register;
  accessors.access_fpreg = [](unw_addr_space_t, unw_regnum_t, unw_fpreg_t*, int, void*) -> int {
    return -UNW_EBADREG;
  };
  return accessors;
}

FrameRule find_rule(Memory& code, std::uint64_t unwind_table, std::uint64_t address) {
  Trial trial{code, unwind_table, address};
  unw_cursor_t cursor;
  FrameRule rule;
  if (libunwind.address_space == nullptr || unwind_table == 0 ||
      libunwind.init(&cursor, libunwind.address_space, &trial) < 0) {
    return rule;
  }
  const int outcome = libunwind.step(&cursor);
  if (outcome <= 0) {
    rule.kind = outcome == 0 ? FrameRule::Kind::outermost : FrameRule::Kind::unknown;
    return rule;
  }
  rule.kind =
      libunwind.is_signal_frame(&cursor) > 0 ? FrameRule::Kind::signal : FrameRule::Kind::call;
  for (std::size_t index = 0; index < rule.formulas.size(); ++index) {
    if (unw_word_t word = 0;
        libunwind.get_register(&cursor, FrameRule::kRestored[index], &word) == 0) {
      rule.formulas[index] = trial.formula_for(word);
    }
  }
  return rule;
}

}  // namespace laggard::stacks
