#include "agent/stacks/stack_notices.hpp"

namespace laggard {
namespace {

using stacks::Trouble;

struct TroubleText {
  Trouble trouble;
  const char* text;
};

constexpr std::array kTroubleTexts{
    TroubleText{Trouble::no_unwinder,
                "libunwind could not be loaded, so samples have a function but no callers."},
    TroubleText{Trouble::no_timer,
                "Some threads were not sampled: the system refused them a timer or memory."},
    TroubleText{Trouble::too_many_threads,
                "Some threads were not sampled: there were over 256, or /dev/shm was full."},
    TroubleText{Trouble::too_many_modules,
                "Over 512 libraries were in use, so code in the later ones has no names."},
    TroubleText{Trouble::no_papi, "Counters are unavailable: PAPI could not be loaded."},
    TroubleText{Trouble::program_uses_papi,
                "Counters are unavailable: they were left to the program, which uses PAPI."},
    TroubleText{Trouble::counters_closed,
                "Counters are unavailable: the program closed their file descriptors."},
    TroubleText{Trouble::threads_without_counters,
                "Counters leave out some threads: those started before MPI_Init, after the first "
                "512, or when file descriptors were scarce."},
};

}  // namespace

void add_trouble_notices(const stacks::RankArea& area, std::vector<RankNotice>& notices) {
  const std::uint32_t troubles = area.troubles.load(std::memory_order_relaxed);
  for (const auto& [trouble, text] : kTroubleTexts) {
    if (((troubles >> static_cast<unsigned>(trouble)) & 1U) != 0) {
      notices.push_back({text, 0});
    }
  }
}

}  // namespace laggard
