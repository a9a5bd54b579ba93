#include <exception>
#include <string>

#include "agent/command/command_line.hpp"
#include "agent/command/fallback.hpp"
#include "agent/config/plan.hpp"
#include "agent/launch/ending.hpp"
#include "agent/launch/launcher_names.hpp"
#include "agent/launch/run.hpp"

namespace laggard {
namespace {

int dispatch(const Words& arguments) {
  if (arguments.size() > 1 && arguments.front() == kScriptJobCommand) {
    const Words command(arguments.begin() + 1, arguments.end());
    obey_disabling(command);
    try {
      run_job_of_script(inherited_plan(), command);
    } catch (const std::exception& error) {
      fall_back(error.what(), command);
    }
  }
  if (arguments == Words{kConcludeCommand}) {
    conclude_for_launcher(inherited_plan());
    return 0;
  }
  return run_command_line(arguments);
}

}  // namespace
}  // namespace laggard

int main(int count, char** words) {
  try {
    return laggard::dispatch({words + 1, words + count});
  } catch (const std::exception& error) {
    laggard::tell(error.what());
    return 1;
  }
}
