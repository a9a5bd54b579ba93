/* Programs that break profilers. Each checks that it behaves as it would alone. */

#include "hostile.h"

DISTINCT void survivor(void) {
  BURN(0.1);
}

const struct scenario scenarios[] = {
    {"loader", NULL, fight_over_loader},          {"destructors", NULL, run_destructors},
    {"descriptors", NULL, reuse_descriptors},     {"refused_counters", refuse_counters, survivor},
    {"papi_linked", load_papi, use_papi},         {"papi_late", NULL, use_papi},
    {"unwind_data", NULL, mislead_unwinder},      {"odd_stacks", NULL, use_odd_stacks},
    {"no_retry", NULL, wait_without_retry},       {"signal_waits", NULL, wait_for_signals},
    {"fork", NULL, fork_large_process},           {"exec", NULL, exec_other_program},
    {"reset_handlers", NULL, reset_all_handlers}, {"own_signals", NULL, use_own_signals},
    {"own_faults", NULL, recover_from_faults},    {NULL, NULL, NULL},
};
