#include "sampler/checks/remote_access.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "sampler/checks/arguments.hpp"
#include "sampler/checks/datatypes.hpp"
#include "sampler/checks/reports.hpp"

namespace laggard::checks::inline LAGGARD_FLAVOUR {
namespace {

constexpr std::array<std::string_view, 6> kAccessCalls = {
    "MPI_Put", "MPI_Rput", "MPI_Get", "MPI_Rget", "MPI_Accumulate", "MPI_Raccumulate"};

std::string problem_with_access(const Call& call) {
  const Data origin = data_at(call, 0);
  Data target = data_at(call, 4);
  target.buffer = &target;  // A displacement of 0 is no null buffer.
  for (const Data& data : {origin, target}) {
    if (std::string problem = problem_with(data); !problem.empty()) {
      return problem;
    }
  }
  const bool is_get = plain_name(call).ends_with("et");
  const std::int64_t moved = size_of(is_get ? target : origin);
  const std::int64_t room = size_of(is_get ? origin : target);
  return moved <= room
             ? ""
             : "it moves " + std::to_string(moved) + " bytes into " + std::to_string(room);
}

}  // namespace

void check_remote_access(const Call& call) {
  if (std::ranges::count(kAccessCalls, plain_name(call)) == 0 ||
      argument<int>(call, 3) == MPI_PROC_NULL) {
    return;
  }
  if (const std::string problem = problem_with_access(call); !problem.empty()) {
    report(Fault::invalid_argument, call.name, call.caller, problem);
  }
}

}  // namespace laggard::checks::inline LAGGARD_FLAVOUR
