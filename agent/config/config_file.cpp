#include "agent/config/config_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <stdexcept>

#include "exporters/common/files.hpp"

namespace laggard {
namespace {

std::string as_typed(const toml::node& node, const std::string& origin) {
  if (const auto* text = node.as_string()) {
    return text->get();
  }
  if (const auto* flag = node.as_boolean()) {
    return flag->get() ? "true" : "false";
  }
  if (const auto number = node.value<double>()) {
    return fmt::to_string(*number);
  }
  if (const auto* list = node.as_array()) {
    std::vector<std::string> items;
    for (const toml::node& item : *list) {
      items.push_back(as_typed(item, origin));
    }
    return fmt::to_string(fmt::join(items, ","));
  }
  throw std::runtime_error(origin +
                           ": expected a string, number, boolean or list; there are no sections");
}

std::filesystem::path path_in_variable(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::filesystem::path default_user_file() {
  std::filesystem::path folder = path_in_variable("XDG_CONFIG_HOME");
  if (folder.empty()) {
    folder = "/" / path_in_variable("HOME") / ".config";
  }
  return folder / "laggard/config.toml";
}

bool is_present(const std::filesystem::path& path) {
  std::error_code unreachable;
  return exists(path, unreachable);
}

}  // namespace

std::vector<Setting> read_config_file(const std::filesystem::path& path) {
  toml::table table;
  try {
    table = toml::parse(read_file(path));
  } catch (const toml::parse_error& error) {
    throw std::runtime_error(fmt::format("{}, line {}: {}", path.string(),
                                         error.source().begin.line, error.description()));
  }
  std::vector<Setting> settings;
  for (const auto& [key, node] : table) {
    const std::string origin = fmt::format("{}, line {}", path.string(), node.source().begin.line);
    settings.push_back({std::string(key.str()), as_typed(node, origin), origin});
  }
  return settings;
}

std::vector<std::filesystem::path> config_files(const std::filesystem::path& chosen,
                                                const std::filesystem::path& prefix) {
  std::vector<std::filesystem::path> files;
  const auto add = [&files](const std::filesystem::path& named,
                            const std::vector<std::filesystem::path>& defaults) {
    if (!named.empty()) {
      files.push_back(named);
    } else if (const auto found = std::ranges::find_if(defaults, is_present);
               found != defaults.end()) {
      files.push_back(*found);
    }
  };
  add(chosen, {default_user_file()});
  add(path_in_variable("LAGGARD_SITE_CONFIG"),
      {prefix / "etc/laggard/config.toml", "/etc/laggard/config.toml"});
  return files;
}

std::string variable_of_option(std::string name) {
  std::ranges::transform(name, name.begin(), [](unsigned char letter) {
    return letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
  });
  return "LAGGARD_" + name;
}

}  // namespace laggard
