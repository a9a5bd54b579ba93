#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

// Looks at a running `laggard run` from outside.
namespace laggard::test {

/// Waits until the result's JSON report meets the condition; false if it never does.
bool await_report(const std::filesystem::path& result,
                  const std::function<bool(const nlohmann::json&)>& condition);

/// Waits until the result shows so many ranks; false if it never does.
bool await_ranks(const std::filesystem::path& result, int ranks);

/// The live processes with this text in their environment, such as "MARK=value".
std::vector<pid_t> processes_with(const std::string& text);

/// The value of a variable in a process; empty if it has none.
std::string variable_of(pid_t pid, const std::string& name);

/// The file name of a process's program.
std::string program_of(pid_t pid);

}  // namespace laggard::test
