#include "agent/stacks/openmp_functions.hpp"

#include <algorithm>

namespace laggard {
namespace {

bool starts_with_any(std::string_view symbol, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(
      starts, [symbol](std::string_view start) { return symbol.starts_with(start); });
}

}  // namespace

bool is_openmp_entry(std::string_view symbol) {
  return starts_with_any(symbol, {"GOMP_", "omp_", "__kmpc_", "kmp_"});
}

bool starts_parallel_region(std::string_view symbol) {
  return starts_with_any(symbol, {"GOMP_parallel", "__kmpc_fork_"});
}

Activity activity_in_openmp(std::string_view symbol) {
  if (starts_with_any(symbol, {"GOMP_critical", "GOMP_atomic", "GOMP_ordered", "GOMP_doacross_wait",
                               "GOMP_doacross_ull_wait", "GOMP_loop_ordered", "omp_set_lock",
                               "omp_set_nest_lock", "omp_test_lock", "omp_test_nest_lock",
                               "omp_unset_", "__kmpc_critical", "__kmpc_end_critical",
                               "__kmpc_ordered", "__kmpc_doacross_wait", "__kmpc_set_lock",
                               "__kmpc_set_nest_lock", "__kmpc_atomic"})) {
    return THREAD_LOCK;
  }
  if (starts_with_any(symbol, {"GOMP_barrier", "GOMP_loop_end", "GOMP_sections_end",
                               "GOMP_single_copy", "GOMP_taskwait", "GOMP_taskgroup_end",
                               "GOMP_taskloop", "GOMP_workshare_task_reduction", "__kmpc_barrier",
                               "__kmpc_cancel_barrier", "__kmpc_reduce", "__kmpc_end_reduce",
                               "__kmpc_copyprivate", "__kmpc_omp_taskwait", "__kmpc_omp_wait_deps",
                               "__kmpc_end_taskgroup", "__kmpc_taskloop"})) {
    return THREAD_BARRIER;
  }
  return COMPUTING;
}

}  // namespace laggard
