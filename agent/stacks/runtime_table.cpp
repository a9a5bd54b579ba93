#include "agent/stacks/runtime_table.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <stdexcept>

namespace laggard {
namespace {

[[noreturn]] void reject(const std::filesystem::path& path, const toml::source_region& place,
                         std::string_view reason) {
  throw std::runtime_error(fmt::format("{}:{}: {}", path.native(), place.begin.line, reason));
}

Activity activity_named(const std::filesystem::path& path, const toml::key& key) {
  if (key == "synchronising") {
    return RUNTIME_SYNC;
  }
  if (key == "remote_access") {
    return RUNTIME_REMOTE;
  }
  if (key != "gpu_wait") {
    reject(path, key.source(),
           fmt::format("'{}' is not synchronising, remote_access or gpu_wait", key.str()));
  }
  return GPU_WAIT;
}

/// The qualified name, without return type, template arguments and parameters.
std::string bare_name(std::string_view function) {
  std::string name;
  int depth = 0;
  int parentheses = 0;  // around expressions in template arguments, where '<' may be an operator
  for (const char letter : function) {
    if (parentheses > 0 || (depth > 0 && letter == '(')) {
      parentheses += (letter == '(' ? 1 : 0) - (letter == ')' ? 1 : 0);
    } else if (letter == '<' || letter == '>') {
      depth += letter == '<' ? 1 : -1;
    } else if (depth == 0 && letter == '(') {
      break;
    } else if (depth == 0 && letter == ' ') {
      name.clear();
    } else if (depth == 0) {
      name += letter;
    }
  }
  return name;
}

}  // namespace

RuntimeTable RuntimeTable::load(const std::filesystem::path& path) {
  toml::table runtimes;
  try {
    runtimes = toml::parse_file(path.native());
  } catch (const toml::parse_error& error) {
    reject(path, error.source(), error.description());
  }
  RuntimeTable table;
  for (const auto& [name, runtime] : runtimes) {
    if (!runtime.is_table()) {
      reject(path, runtime.source(), fmt::format("'{}' must be a table", name.str()));
    }
    for (const auto& [key, list] : *runtime.as_table()) {
      const Activity activity = activity_named(path, key);
      if (!list.is_array()) {
        reject(path, list.source(), "expected a list of function names");
      }
      for (const toml::node& entry : *list.as_array()) {
        std::string text = entry.value_or(std::string());
        const bool is_prefix = text.ends_with('*');
        text.resize(text.size() - (is_prefix ? 1 : 0));
        if (text.empty() || text.find('*') != std::string::npos) {
          reject(path, entry.source(), "expected a function's name, or its start and a '*'");
        }
        table.patterns_.push_back({std::move(text), is_prefix, activity});
      }
    }
  }
  std::ranges::stable_sort(table.patterns_, std::greater(),
                           [](const Pattern& pattern) { return pattern.text.size(); });
  return table;
}

Activity RuntimeTable::activity_of(std::string_view function) const {
  const std::string name = bare_name(function);
  const auto match = std::ranges::find_if(patterns_, [&name](const Pattern& pattern) {
    return pattern.is_prefix ? name.starts_with(pattern.text) : name == pattern.text;
  });
  return match == patterns_.end() ? COMPUTING : match->activity;
}

}  // namespace laggard
