// Preloaded into a script's processes, to put `laggard` in front of each launcher that it starts.
// Stand-ins on the PATH would miss a launcher that is named by its path, or found by `module load`.

#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "agent/launch/launcher_names.hpp"

namespace {

[[gnu::constructor]] void hand_over_launcher(int count, char** words) {
  char* const command = std::getenv(laggard::kCommandVariable);
  if (command == nullptr || count < 1 || !laggard::names_launcher(words[0])) {
    return;
  }
  auto** const longer = static_cast<char**>(std::calloc(count + 3, sizeof(char*)));
  if (longer != nullptr) {
    longer[0] = command;
    longer[1] = const_cast<char*>(laggard::kScriptJobCommand);
    std::memcpy(longer + 2, words, count * sizeof(char*));
    execv(command, longer);
  }
  std::free(longer);
}

}  // namespace
