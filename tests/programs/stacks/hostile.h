#pragma once

#include "scenario.h"

/* Ends each scenario, to show that sampling has survived it. */
void survivor(void);

void fight_over_loader(void);
void run_destructors(void);
void reuse_descriptors(void);
void refuse_counters(void);
void load_papi(void);
void use_papi(void);

void mislead_unwinder(void);
void use_odd_stacks(void);

void wait_without_retry(void);
void wait_for_signals(void);
void fork_large_process(void);
void exec_other_program(void);
void reset_all_handlers(void);
void use_own_signals(void);
void recover_from_faults(void);
