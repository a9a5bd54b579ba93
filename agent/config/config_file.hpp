#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace laggard {

/// An option's value from somewhere other than the command line.
struct Setting {
  std::string name;    ///< the option, without its dashes
  std::string value;   ///< as it would be typed
  std::string origin;  ///< for messages
};

/// Reads a TOML file whose keys are options. Throws std::runtime_error.
std::vector<Setting> read_config_file(const std::filesystem::path& path);

/// The user's file and then the site's, where they exist. `chosen`, if given, is the user's.
std::vector<std::filesystem::path> config_files(const std::filesystem::path& chosen,
                                                const std::filesystem::path& prefix);

/// "sample-rate" gives "LAGGARD_SAMPLE_RATE".
std::string variable_of_option(std::string name);

}  // namespace laggard
