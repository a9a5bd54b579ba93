#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace laggard {

using Words = std::vector<std::string>;
using Environment = std::map<std::string, std::string>;

Environment current_environment();

/// Empty if it is not set.
std::string variable(const char* name);

/// Without its domain.
std::string host_name();

/// False in a launcher's ranks other than 0, so that a message from all of them is given once.
bool is_first_rank();

/// Where `execvp` would find the program.
std::optional<std::filesystem::path> find_program(const std::string& name);

/// The parts between separators, without empty ones.
Words split(std::string_view text, const char* separators);

void append(Words& words, const Words& more);

/// Writes "laggard: MESSAGE" as one line to standard error.
void tell(std::string_view message);

}  // namespace laggard
