#include "tests/support/paths.hpp"

#include <iterator>
#include <sstream>

namespace laggard::test {

std::filesystem::path source_dir() {
  return LAGGARD_SOURCE_DIR;
}

std::filesystem::path build_dir() {
  return LAGGARD_BINARY_DIR;
}

std::string laggard_command() {
  return build_dir() / "bin/laggard";
}

std::string sampler_library() {
  return build_dir() / "lib/laggard/liblaggard.so";
}

std::vector<std::string> flavours() {
  std::istringstream names(LAGGARD_FLAVOURS);
  return {std::istream_iterator<std::string>(names), {}};
}

std::string program(std::string_view name, std::string_view flavour) {
  return build_dir() / "programs" / std::string(name).append("-").append(flavour);
}

}  // namespace laggard::test
