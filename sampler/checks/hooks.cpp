#include "sampler/checks/hooks.hpp"

#include <dirent.h>
#include <pthread.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sampler/checks/arguments.hpp"
#include "sampler/checks/collectives.hpp"
#include "sampler/checks/errors.hpp"
#include "sampler/checks/leaks.hpp"
#include "sampler/checks/messages.hpp"
#include "sampler/checks/order_log.hpp"
#include "sampler/checks/remote_access.hpp"
#include "sampler/checks/reports.hpp"
#include "sampler/runtime/warning.hpp"
#include "sampler/segment/environment.hpp"

namespace laggard::checks::inline LAGGARD_FLAVOUR {
namespace {

enum class Stage { unborn, starting, running, finalising, finished };

constinit std::atomic<Stage> stage = Stage::unborn;
constinit bool checks_dearly = false;
constinit int thread_level = MPI_THREAD_MULTIPLE;
constinit pthread_t main_thread{};
constinit std::atomic<bool> has_session = false;
constinit std::atomic<int> threads_in_mpi = 0;
[[gnu::tls_model("initial-exec")]] constinit thread_local bool is_in_mpi = false;

struct EarlyThreads {
  std::vector<int> ids;
};

std::vector<int> list_threads() {
  std::vector<int> threads;
  if (DIR* folder = opendir("/proc/self/task")) {
    while (const dirent* entry = readdir(folder)) {
      if (const int thread = std::atoi(entry->d_name); thread != 0) {
        threads.push_back(thread);
      }
    }
    closedir(folder);
  }
  return threads;
}

void list_library_threads(Board& board) {
  const std::vector<int>& early = lasting<EarlyThreads>().ids;
  // A thread of the program could have started others meanwhile, and then none is known.
  if (early.size() != 1) {
    return;
  }
  std::vector<int> threads = list_threads();
  std::erase(threads, early.front());
  threads.resize(board.library_threads.size());
  std::ranges::copy(threads, board.library_threads.begin());
}

bool is_forbidden_thread() {
  return this_board->thread_level == ThreadLevel::main_only &&
         pthread_equal(pthread_self(), main_thread) == 0;
}

bool has_parameter(const Call& call, std::string_view text) {
  return std::string_view(call.parameters).find(text) != std::string_view::npos;
}

/// The few calls that are allowed at any time and on any thread take none of these handles.
bool needs_running_library(const Call& call) {
  return std::ranges::any_of(
      std::array{"MPI_Comm", "MPI_Request", "MPI_Datatype", "MPI_Win", "MPI_File"},
      [&](const char* type) { return has_parameter(call, type); });
}

void report_outside(const Call& call) {
  // Another runtime, such as OpenSHMEM's, may have started the library past the wrappers.
  int has_begun = 0;
  int has_ended = 0;
  LAGGARD_REAL(PMPI_Initialized)(&has_begun);
  LAGGARD_REAL(PMPI_Finalized)(&has_ended);
  if (has_session || (has_begun != 0 && has_ended == 0)) {
    return;
  }
  const char* when = has_ended == 0 ? "before MPI_Init" : "after MPI_Finalize";
  report(Fault::outside_mpi, call.name, call.caller, when);
  if (this_board == nullptr) {
    runtime::warn_once(std::string(call.name) + " was called " + when + ".");
  }
}

int after_last_callback(MPI_Comm /*self*/, int /*key*/, void* /*value*/, void* /*state*/) {
  abort_if_overdue();
  report_leaks();
  this_board->is_past_callbacks.store(1, std::memory_order_release);
  return MPI_SUCCESS;
}

/// Libraries clean up, and may communicate, in callbacks on MPI_COMM_SELF. MPI_Finalize runs those
/// first of all, and the one that was set first comes last.
void await_last_callback() {
  const auto never_copy = [](MPI_Comm, int, void*, void*, void*, int* copies) {
    *copies = 0;
    return MPI_SUCCESS;
  };
  int key = MPI_KEYVAL_INVALID;
  LAGGARD_REAL(PMPI_Comm_create_keyval)(never_copy, after_last_callback, &key, nullptr);
  LAGGARD_REAL(PMPI_Comm_set_attr)(MPI_COMM_SELF, key, nullptr);
  LAGGARD_REAL(PMPI_Comm_free_keyval)(&key);
}

}  // namespace

void initialising() {
  stage = Stage::starting;
  lasting<EarlyThreads>().ids = list_threads();
}

void initialised(Board& board) {
  this_board = &board;
  const char* check = std::getenv(environment::kCheck);
  checks_dearly = check != nullptr && std::string_view(check) == "1";
  main_thread = pthread_self();
  LAGGARD_REAL(PMPI_Query_thread)(&thread_level);
  list_library_threads(board);
  if (thread_level != MPI_THREAD_MULTIPLE && !has_session) {
    board.thread_level =
        thread_level == MPI_THREAD_SERIALIZED ? ThreadLevel::serialized : ThreadLevel::main_only;
  }
  catch_fatal_errors();
  await_last_callback();
  stage = Stage::running;
}

void finalising() {
  abort_if_overdue();
  stage = Stage::finalising;
}

void finalised() {
  stage = Stage::finished;
}

void session_started() {
  has_session = true;
  if (this_board != nullptr) {
    this_board->thread_level = ThreadLevel::multiple;
  }
}

bool watches_this_thread() {
  return stage != Stage::running || checks_dearly || is_forbidden_thread();
}

void before(const Call& call) {
  abort_if_overdue();
  if (stage == Stage::starting || !needs_running_library(call)) {
    return;
  }
  if (stage == Stage::finalising && !has_session) {
    report(Fault::outside_mpi, call.name, call.caller, "another thread was in MPI_Finalize");
    return;
  }
  if (stage != Stage::running) {
    report_outside(call);
    return;
  }
  if (is_forbidden_thread()) {
    report(Fault::thread_level, call.name, call.caller,
           thread_level == MPI_THREAD_SINGLE
               ? "a second thread called it under MPI_THREAD_SINGLE"
               : "a second thread called it under MPI_THREAD_FUNNELED");
  }
  if (!checks_dearly) {
    return;
  }
  // An exception may have ended the thread's last call.
  threads_in_mpi += std::exchange(is_in_mpi, true) ? 0 : 1;
  if (threads_in_mpi > 1 && this_board->thread_level == ThreadLevel::serialized) {
    report(Fault::thread_level, call.name, call.caller, kOverlapDetail);
  }
  const TablesLock lock(tables_mutex);
  if (pthread_equal(pthread_self(), main_thread) == 0) {
    close_order_log();
  }
  check_messages_before(call);
  check_collective(call);
  check_remote_access(call);
}

void after(const Call& call, int result) {
  if (stage != Stage::running && stage != Stage::finalising) {
    return;
  }
  if (result != MPI_SUCCESS) {
    note_error(call, result);
  } else {
    note_new_object(call);
  }
  if (std::exchange(is_in_mpi, false)) {
    --threads_in_mpi;
    const TablesLock lock(tables_mutex);
    check_messages_after(call, result == MPI_SUCCESS);
  }
}

bool escapes_counters(const Call& call) {
  // MPI's own parts, such as its I/O, use communicators that the wrappers have never seen.
  const std::optional<std::size_t> index =
      has_parameter(call, "tag,") ? last_of_type(call, "MPI_Comm") : std::nullopt;
  if (index && id_of_communicator(argument<MPI_Comm>(call, *index)) != 0) {
    return true;
  }
  return stage == Stage::finalising && has_parameter(call, "MPI_Request*") &&
         this_board->is_past_callbacks.load(std::memory_order_relaxed) == 0;
}

}  // namespace laggard::checks::inline LAGGARD_FLAVOUR
