#include "agent/views/output.hpp"

#include <cerrno>
#include <cstdio>
#include <system_error>

namespace laggard {

void print(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size() ||
      std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
}

}  // namespace laggard
