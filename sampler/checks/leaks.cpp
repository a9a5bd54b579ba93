#include "sampler/checks/leaks.hpp"

#include <array>
#include <map>
#include <utility>

#include "sampler/checks/arguments.hpp"
#include "sampler/checks/buffers.hpp"
#include "sampler/checks/errors.hpp"
#include "sampler/checks/reports.hpp"

namespace laggard::checks::inline LAGGARD_FLAVOUR {
namespace {

/// A program that leaks in every step must not make the sampler leak too.
constexpr std::size_t kMaxLiveObjects = 4096;

struct Birth {
  const char* call;
  std::uint64_t caller;
};

using LiveObjects = std::map<std::pair<Object, std::uint64_t>, Birth>;

template <typename Handle>
void remember(const Call& call, Object object, std::optional<std::size_t> index, Handle null) {
  if (!index || *argument<Handle*>(call, *index) == null) {
    return;
  }
  const TablesLock lock(tables_mutex);
  if (auto& objects = lasting<LiveObjects>(); objects.size() < kMaxLiveObjects) {
    objects[{object, to_word(*argument<Handle*>(call, *index))}] = {call.name, call.caller};
  }
}

}  // namespace

void note_new_object(const Call& call) {
  const std::string_view name = plain_name(call);
  const std::string_view parameters = call.parameters;
  if (name == "MPI_Type_commit") {
    if (is_derived(*argument<MPI_Datatype*>(call, 0))) {
      remember(call, Object::type, 0, MPI_DATATYPE_NULL);
    }
  } else if (name.ends_with("_init")) {
    remember(call, Object::request, last_of_type(call, "MPI_Request*"), MPI_REQUEST_NULL);
  } else if (name.starts_with("MPI_Win_create") || name.starts_with("MPI_Win_allocate")) {
    remember(call, Object::window, call.arguments.size() - 1, MPI_WIN_NULL);
    catch_fatal_errors_of(*argument<MPI_Win*>(call, call.arguments.size() - 1));
  } else if (parameters.find("MPI_Comm*") != std::string_view::npos) {
    remember(call, Object::communicator, last_of_type(call, "MPI_Comm*"), MPI_COMM_NULL);
  }
}

void releasing(Object object, std::uint64_t handle) {
  const TablesLock lock(tables_mutex);
  lasting<LiveObjects>().erase({object, handle});
  if (object == Object::request) {
    forget_transfers(from_word<MPI_Request>(handle));
  }
}

void report_leaks() {
  constexpr std::array kFaults = {Fault::leaked_request, Fault::leaked_communicator,
                                  Fault::leaked_type, Fault::leaked_window};
  const TablesLock lock(tables_mutex);
  for (const auto& [key, birth] : lasting<LiveObjects>()) {
    report(kFaults[static_cast<std::size_t>(key.first)], birth.call, birth.caller);
  }
}

}  // namespace laggard::checks::inline LAGGARD_FLAVOUR
