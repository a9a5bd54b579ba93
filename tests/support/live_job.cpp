#include "tests/support/live_job.hpp"

#include <cctype>
#include <sstream>
#include <thread>

#include "tests/support/command.hpp"
#include "tests/support/profiled_run.hpp"

namespace laggard::test {
namespace {

std::filesystem::path folder_of(pid_t pid) {
  return "/proc/" + std::to_string(pid);
}

}  // namespace

bool await_report(const std::filesystem::path& result,
                  const std::function<bool(const nlohmann::json&)>& condition) {
  return eventually([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    const nlohmann::json report = json_report(result);
    return !report.is_null() && condition(report);
  });
}

bool await_ranks(const std::filesystem::path& result, int ranks) {
  return await_report(
      result, [ranks](const auto& report) { return std::ssize(report.at("ranks")) == ranks; });
}

std::vector<pid_t> processes_with(const std::string& text) {
  std::vector<pid_t> pids;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const std::string name = entry.path().filename();
    if (std::isdigit(name.front()) != 0 &&
        read_file(entry.path() / "environ").find(text + '\0') != std::string::npos) {
      pids.push_back(std::stoi(name));
    }
  }
  return pids;
}

std::string variable_of(pid_t pid, const std::string& name) {
  std::istringstream entries(read_file(folder_of(pid) / "environ"));
  for (std::string entry; std::getline(entries, entry, '\0');) {
    if (entry.starts_with(name + "=")) {
      return entry.substr(name.size() + 1);
    }
  }
  return "";
}

std::string program_of(pid_t pid) {
  std::error_code gone;
  return read_symlink(folder_of(pid) / "exe", gone).filename();
}

}  // namespace laggard::test
