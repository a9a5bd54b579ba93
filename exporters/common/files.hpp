#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

// These throw std::system_error, with the path and the cause in its message.
namespace laggard {

/// Readers see the old contents or the new, never a part, even if this process is killed. Only the
/// user can read the file, and `readers` if given.
void replace_file(const std::filesystem::path& path, std::string_view contents,
                  std::optional<gid_t> readers = std::nullopt);

/// Writes in place and by the umask, as a shell's `>` would.
void write_file(const std::filesystem::path& path, std::string_view contents);

/// Refuses what is not a regular file.
std::string read_file(const std::filesystem::path& path);

}  // namespace laggard
