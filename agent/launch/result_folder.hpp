#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace laggard {

/// Makes the folder, private to the user, or checks that an existing one is safe to use.
/// Throws std::runtime_error.
void prepare_folder(const std::filesystem::path& path);

/// Whether a run uses the folder, or has left a result in it.
bool is_taken(const std::filesystem::path& path);

/// Makes a new folder named `stem`, or else "stem-2", and so on.
std::filesystem::path make_unique_folder(const std::filesystem::path& stem);

/// Reserves a prepared folder for a run, atomically even on a network file system, and returns the
/// run's id; nothing if the folder is taken. Processes that name the same `group` share the first
/// one's id, which is how the tasks of a Slurm step agree without talking.
std::optional<std::string> claim_folder(const std::filesystem::path& path, const std::string& group,
                                        const std::string& run_id);

/// Claims a script's folder for its first run, and "run-2" in it for the second, and so on.
std::filesystem::path claim_next_run(const std::filesystem::path& path, const std::string& run_id);

void release_folder(const std::filesystem::path& path);

}  // namespace laggard
