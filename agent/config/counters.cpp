#include "agent/config/counters.hpp"

#include <fmt/format.h>
#include <papi.h>

#include <algorithm>
#include <sstream>

#include "sampler/stacks/stack_area.hpp"

namespace laggard {
namespace {

std::optional<std::string> why_papi_is_off() {
  static const int version = PAPI_library_init(PAPI_VER_CURRENT);
  if (version != PAPI_VER_CURRENT) {
    return "PAPI does not start";
  }
  const PAPI_component_info_t* const processor = PAPI_get_component_info(0);
  if (processor != nullptr && processor->disabled != 0) {
    return processor->disabled_reason;
  }
  return std::nullopt;
}

bool is_known_event(const std::string& name) {
  int code = 0;
  return PAPI_event_name_to_code(name.c_str(), &code) == PAPI_OK;
}

}  // namespace

std::vector<std::string> split_counters(const std::string& list) {
  std::vector<std::string> names;
  std::istringstream stream(list == "none" ? "" : list);
  for (std::string name; std::getline(stream >> std::ws, name, ',');) {
    names.push_back(name);
  }
  return names;
}

std::string check_counters(const std::string& list) {
  const std::vector<std::string> names = split_counters(list);
  if (names.size() > stacks::kCounterSlots) {
    return fmt::format("at most {} events can be counted, not {}", stacks::kCounterSlots,
                       names.size());
  }
  for (const std::string& name : names) {
    if (std::ranges::count(names, name) > 1) {
      return fmt::format("the event '{}' is named twice", name);
    }
    if (!why_papi_is_off() && !is_known_event(name)) {
      return fmt::format("PAPI knows no event '{}' (papi_avail and papi_native_avail list them)",
                         name);
    }
  }
  return "";
}

std::optional<std::string> why_not_countable(const std::string& name) {
  if (auto reason = why_papi_is_off()) {
    return reason;
  }
  int events = PAPI_NULL;
  int result = PAPI_create_eventset(&events);
  if (result == PAPI_OK) {
    result = PAPI_add_named_event(events, name.c_str());
  }
  if (result == PAPI_OK) {
    result = PAPI_start(events);
  }
  PAPI_stop(events, nullptr);
  PAPI_cleanup_eventset(events);
  PAPI_destroy_eventset(&events);
  if (result != PAPI_OK) {
    return PAPI_strerror(result);
  }
  return std::nullopt;
}

}  // namespace laggard
