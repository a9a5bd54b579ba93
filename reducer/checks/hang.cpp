#include "reducer/checks/hang.hpp"

#include <fmt/format.h>

#include "reducer/findings/phrases.hpp"
#include "reducer/model/check_observation.hpp"

namespace laggard {
namespace {

std::string describe_operation(const StuckRank& row, const StuckRank::Operation& operation) {
  const std::string partner =
      operation.partner() == kAnySource ? "any rank" : fmt::format("rank {}", operation.partner());
  const std::string communicator = describe_communicator(row, operation.communicator());
  const std::string tag =
      operation.tag() == kAnyTag ? "any tag" : fmt::format("tag {}", operation.tag());
  switch (operation.kind()) {
    case StuckRank::Operation::SEND:
      return fmt::format(" for {} to receive ({}, {})", partner, tag, communicator);
    case StuckRank::Operation::RECEIVE:
    case StuckRank::Operation::PROBE:
      return fmt::format(" for a message from {} ({}, {})", partner, tag, communicator);
    case StuckRank::Operation::COLLECTIVE:
      return fmt::format(" for collective number {} on {}", operation.number(), communicator);
    default:
      return "";
  }
}

}  // namespace

std::string describe(const CallPlace& place) {
  std::string text = place.call();
  if (!place.function().empty()) {
    text += " in " + short_name(place.function());
  }
  if (!place.file().empty()) {
    text += fmt::format(" ({}:{})", place.file().substr(place.file().rfind('/') + 1), place.line());
  }
  return text;
}

std::string describe_communicator(const StuckRank& row, std::uint64_t communicator) {
  const std::string name = fmt::format("communicator {:06x}", short_id_of(communicator));
  for (const StuckRank::Communicator& known : row.communicators()) {
    if (known.id() == communicator) {
      return known.is_world() ? "MPI_COMM_WORLD"
                              : name + " of " + count_of(known.members(), "rank");
    }
  }
  return std::string(name);
}

std::string describe_wait(const StuckRank& row, const StuckRank::Call& call,
                          const StuckRank::Operation* operation) {
  std::string subject = operation == nullptr ? "" : describe_operation(row, *operation);
  if (operation != nullptr && !operation->place().call().empty() &&
      operation->place().call() != call.place().call()) {
    subject += ", posted by " + describe(operation->place());
  }
  if (call.ends_with_any() && call.awaited_size() > 1) {
    subject += ", or for " + count_of(call.awaited_size() - 1, "other request");
  }
  return fmt::format("Rank {} {} {}{}.", row.rank(), call.is_polling() ? "polls with" : "waits in",
                     describe(call.place()), subject);
}

}  // namespace laggard
