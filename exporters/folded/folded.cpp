#include "exporters/folded/folded.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "exporters/common/escape.hpp"
#include "reducer/findings/profile_index.hpp"

namespace laggard {

std::string to_folded(const Profile& profile) {
  const ProfileIndex index(profile);
  std::unordered_map<FunctionId, std::string> frames;
  const auto frame_of = [&](FunctionId function) -> const std::string& {
    const auto [entry, is_new] = frames.try_emplace(function);
    if (is_new) {
      entry->second = printable(index.function_name(function));
      std::ranges::replace(entry->second, ';', ':');  // the format has no way to quote
    }
    return entry->second;
  };

  std::map<std::string, double> stacks;
  for (const PathTime& time : profile.path_times()) {
    std::string stack;
    for (const FunctionId function : index.stack_of(time.path())) {
      stack.append(stack.empty() ? "" : ";").append(frame_of(function));
    }
    stacks[stack.empty() ? frame_of(0) : stack] += time.seconds().sum();
  }

  std::string text;
  for (const auto& [stack, seconds] : stacks) {
    if (const double microseconds = seconds * 1e6; microseconds > 0.5) {
      fmt::format_to(std::back_inserter(text), "{} {:.0f}\n", stack, microseconds);
    }
  }
  return text;
}

}  // namespace laggard
