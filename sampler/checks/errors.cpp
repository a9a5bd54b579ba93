#include "sampler/checks/errors.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdarg>
#include <string>
#include <string_view>

#include "sampler/checks/arguments.hpp"
#include "sampler/checks/reports.hpp"
#include "sampler/runtime/thread.hpp"
#include "sampler/stacks/sampling.hpp"

namespace laggard::checks::inline LAGGARD_FLAVOUR {
namespace {

constexpr const char* kUnnamedCall = "An MPI call";

/// A communicator or a window, which some libraries give the same type.
struct Owner {
  Object kind = Object::communicator;
  std::uint64_t handle = 0;

  int set(MPI_Errhandler handler) const {
    return kind == Object::window
               ? LAGGARD_REAL(PMPI_Win_set_errhandler)(from_word<MPI_Win>(handle), handler)
               : LAGGARD_REAL(PMPI_Comm_set_errhandler)(from_word<MPI_Comm>(handle), handler);
  }
  int get(MPI_Errhandler* handler) const {
    return kind == Object::window
               ? LAGGARD_REAL(PMPI_Win_get_errhandler)(from_word<MPI_Win>(handle), handler)
               : LAGGARD_REAL(PMPI_Comm_get_errhandler)(from_word<MPI_Comm>(handle), handler);
  }
};

struct FatalError {
  Owner owner;
  int code = MPI_SUCCESS;
};

// They stand for the default handler, for one that the program chose, and for a window's.
constinit MPI_Errhandler default_handler{};
constinit MPI_Errhandler chosen_handler{};
constinit MPI_Errhandler window_handler{};

/// What the program last gave MPI_COMM_WORLD, unless that was the fatal handler.
constinit std::atomic<MPI_Errhandler> lenient_world_handler{};

[[gnu::tls_model("initial-exec")]] constinit thread_local FatalError pending_error;

int class_of(int code) {
  int error_class = MPI_ERR_UNKNOWN;
  LAGGARD_REAL(PMPI_Error_class)(code, &error_class);
  return error_class;
}

std::string text_of_error(int code) {
  std::array<char, MPI_MAX_ERROR_STRING + 1> text{};
  int length = 0;
  LAGGARD_REAL(PMPI_Error_string)(code, text.data(), &length);
  return text.data();
}

/// A program that asks for errors to be returned may expect others, such as a missing file.
bool is_programs_fault(int error_class) {
  constexpr std::array kClasses = {
      MPI_ERR_BUFFER,   MPI_ERR_COUNT, MPI_ERR_TYPE,  MPI_ERR_TAG,  MPI_ERR_COMM,     MPI_ERR_RANK,
      MPI_ERR_REQUEST,  MPI_ERR_ROOT,  MPI_ERR_GROUP, MPI_ERR_OP,   MPI_ERR_TOPOLOGY, MPI_ERR_DIMS,
      MPI_ERR_TRUNCATE, MPI_ERR_ARG,   MPI_ERR_WIN,   MPI_ERR_DISP, MPI_ERR_RMA_SYNC};
  return std::ranges::find(kClasses, error_class) != kClasses.end();
}

/// A call that completes several requests keeps the cause in their statuses.
int cause_of(const Call& call, int code) {
  const std::optional<std::size_t> index = last_of_type(call, "MPI_Status*");
  if (class_of(code) != MPI_ERR_IN_STATUS || !index || !plain_name(call).ends_with("all") ||
      argument<MPI_Status*>(call, *index) == MPI_STATUSES_IGNORE) {
    return code;
  }
  for (const MPI_Status& status :
       std::span(argument<MPI_Status*>(call, *index), argument<int>(call, 0))) {
    if (status.MPI_ERROR != MPI_SUCCESS && class_of(status.MPI_ERROR) != MPI_ERR_PENDING) {
      return status.MPI_ERROR;
    }
  }
  return code;
}

void report_error(const Call& call, int code) {
  const int error_class = class_of(code);
  const std::string arguments = describe_arguments(call);
  report(error_class == MPI_ERR_TRUNCATE ? Fault::truncation : Fault::rejected_call, call.name,
         call.caller,
         text_of_error(error_class) + (arguments.empty() ? "" : " (" + arguments + ")"));
}

/// Ends the job as the library would have.
void abort_for(FatalError error, const char* call) {
  const bool is_window = error.owner.kind == Object::window;
  // Only by this way does Open MPI's message name the program's call.
  if (void* handler = is_window ? LAGGARD_SYMBOL(ompi_mpi_errors_are_fatal_win_handler)
                                : LAGGARD_SYMBOL(ompi_mpi_errors_are_fatal_comm_handler)) {
    reinterpret_cast<void (*)(void*, int*, ...)>(handler)(&error.owner.handle, &error.code, call,
                                                          nullptr);
  }
  error.owner.set(MPI_ERRORS_ARE_FATAL);
  if (is_window) {
    LAGGARD_REAL(PMPI_Win_call_errhandler)(from_word<MPI_Win>(error.owner.handle), error.code);
  } else {
    LAGGARD_REAL(PMPI_Comm_call_errhandler)(from_word<MPI_Comm>(error.owner.handle), error.code);
  }
}

void take_fatal_error(const FatalError& error, [[maybe_unused]] va_list extras) {
  runtime::ThreadSlot& thread = *runtime::this_thread.slot;
  const bool is_wrapped =
      thread.phase == runtime::Phase::in_call || thread.phase == runtime::Phase::in_poll;
  if (is_wrapped && pending_error.code == MPI_SUCCESS) {
    pending_error = error;
    thread.resting_phase = runtime::Phase::watched;
    return;
  }
  const char* name = kUnnamedCall;
#ifdef OPEN_MPI
  const char* own_name = va_arg(extras, const char*);
  name = own_name != nullptr ? own_name : name;
#endif
  report_error({name, "", stacks::find_program_caller(), {}}, error.code);
  abort_for(error, name);
}

/// MPICH treats a communicator that has no handler of its own as MPI_COMM_WORLD is treated now.
bool follows_lenient_world([[maybe_unused]] int code) {
#ifdef MPICH
  if (const MPI_Errhandler handler = lenient_world_handler; handler != MPI_Errhandler{}) {
    if (handler != MPI_ERRORS_RETURN) {
      LAGGARD_REAL(PMPI_Comm_call_errhandler)(MPI_COMM_WORLD, code);
    }
    return true;
  }
#endif
  return false;
}

template <Object kKind, typename Handle, bool kIsDefault = false>
void on_fatal_error(Handle* owner, int* code, ...) {  // NOLINT(readability-non-const-parameter)
  if (kIsDefault && follows_lenient_world(*code)) {
    return;
  }
  va_list extras;
  va_start(extras, code);
  take_fatal_error({{kKind, to_word(*owner)}, *code}, extras);
  va_end(extras);
}

void replace_if_fatal(const Owner& owner, MPI_Errhandler replacement) {
  MPI_Errhandler handler{};
  owner.get(&handler);
  if (handler == MPI_ERRORS_ARE_FATAL) {
    owner.set(replacement);
  }
  LAGGARD_REAL(PMPI_Errhandler_free)(&handler);
}

}  // namespace

void catch_fatal_errors() {
  const auto create = LAGGARD_REAL(PMPI_Comm_create_errhandler);
  create(on_fatal_error<Object::communicator, MPI_Comm, true>, &default_handler);
  create(on_fatal_error<Object::communicator, MPI_Comm>, &chosen_handler);
  for (MPI_Comm communicator : {MPI_COMM_WORLD, MPI_COMM_SELF}) {
    replace_if_fatal({Object::communicator, to_word(communicator)}, default_handler);
  }
  // MPICH hands a window's errors to the handler of MPI_COMM_WORLD.
#ifndef MPICH
  LAGGARD_REAL(PMPI_Win_create_errhandler)
  (on_fatal_error<Object::window, MPI_Win>, &window_handler);
#endif
}

void catch_fatal_errors_of(MPI_Win window) {
  if (window_handler != MPI_Errhandler{}) {
    replace_if_fatal({Object::window, to_word(window)}, window_handler);
  }
}

int set_errhandler(MPI_Comm communicator, MPI_Errhandler handler) {
  const TablesLock lock(tables_mutex);
  const bool gives_way = chosen_handler != MPI_Errhandler{} && handler == MPI_ERRORS_ARE_FATAL;
  if (communicator == MPI_COMM_WORLD) {
    lenient_world_handler = gives_way ? MPI_Errhandler{} : handler;
  }
  return LAGGARD_REAL(PMPI_Comm_set_errhandler)(communicator, gives_way ? chosen_handler : handler);
}

int get_errhandler(Object kind, std::uint64_t handle, MPI_Errhandler* handler) {
  const TablesLock lock(tables_mutex);
  const Owner owner{kind, handle};
  const int result = owner.get(handler);
  if (result == MPI_SUCCESS &&
      (*handler == default_handler || *handler == chosen_handler || *handler == window_handler)) {
    // The program will free what it gets, so it must be a reference that the library has counted.
    MPI_Errhandler own = *handler;
    owner.set(MPI_ERRORS_ARE_FATAL);
    owner.get(handler);
    owner.set(own);
    LAGGARD_REAL(PMPI_Errhandler_free)(&own);
  }
  return result;
}

void note_error(const Call& call, int result) {
  const FatalError fatal = pending_error;
  if (fatal.code != MPI_SUCCESS) {
    report_error(call, cause_of(call, fatal.code));
    abort_for(fatal, call.name);
  }
  const int cause = cause_of(call, result);
  if (is_programs_fault(class_of(cause)) && !plain_name(call).starts_with("MPI_File_")) {
    report_error(call, cause);
  }
}

void abort_if_overdue() {
  if (const FatalError fatal = pending_error; fatal.code != MPI_SUCCESS) {
    report_error({kUnnamedCall, "", 0, {}}, fatal.code);
    abort_for(fatal, kUnnamedCall);
  }
}

}  // namespace laggard::checks::inline LAGGARD_FLAVOUR
