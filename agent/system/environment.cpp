#include "agent/system/environment.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <climits>
#include <cstdio>
#include <cstdlib>

#include "exporters/common/escape.hpp"

namespace laggard {

Environment current_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (const auto equals = text.find('='); equals != std::string_view::npos) {
      environment.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  return environment;
}

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> buffer{};
  gethostname(buffer.data(), HOST_NAME_MAX);
  const std::string name = buffer.data();
  return name.substr(0, name.find('.'));
}

bool is_first_rank() {
  const std::initializer_list<const char*> names{"SLURM_PROCID", "OMPI_COMM_WORLD_RANK",
                                                 "PMI_RANK"};
  return std::ranges::all_of(names, [](const char* name) {
    const std::string rank = variable(name);
    return rank.empty() || rank == "0";
  });
}

std::optional<std::filesystem::path> find_program(const std::string& name) {
  const bool is_path = name.find('/') != std::string::npos;
  for (const std::string& folder : is_path ? Words{""} : split(variable("PATH"), ":")) {
    const std::filesystem::path path = std::filesystem::path(folder) / name;
    std::error_code ignored;
    if (is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0) {
      return path;
    }
  }
  return std::nullopt;
}

Words split(std::string_view text, const char* separators) {
  Words parts;
  boost::split(parts, text, boost::is_any_of(separators));
  std::erase(parts, "");
  return parts;
}

void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

void tell(std::string_view message) {
  std::fputs(("laggard: " + printable(message) + "\n").c_str(), stderr);
}

}  // namespace laggard
