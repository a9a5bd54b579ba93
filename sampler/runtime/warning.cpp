#include "sampler/runtime/warning.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <functional>

#include "sampler/segment/environment.hpp"
#include "sampler/segment/segment.hpp"

namespace laggard::runtime {

void warn_once(const std::string& message) {
  const int saved_errno = errno;
  bool is_first = true;
  if (const char* const run_id = std::getenv(environment::kRun)) {
    // An empty object fits even in a full /dev/shm, and goes with the run's segments.
    const std::string marker = "/" + segment::name_prefix(run_id) + "said" +
                               std::to_string(std::hash<std::string>{}(message));
    const int descriptor = shm_open(marker.c_str(), O_CREAT | O_EXCL | O_RDONLY, 0600);
    is_first = descriptor >= 0 || errno != EEXIST;
    if (descriptor >= 0) {
      close(descriptor);
    }
  }
  if (is_first) {
    dprintf(STDERR_FILENO, "laggard: %s\n", message.c_str());
  }
  errno = saved_errno;
}

}  // namespace laggard::runtime
