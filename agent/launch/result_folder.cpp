#include "agent/launch/result_folder.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "agent/system/environment.hpp"
#include "exporters/store/store.hpp"

namespace laggard {
namespace {

constexpr const char* kClaim = ".claim";

[[noreturn]] void fail_to_use(const std::filesystem::path& path, int error) {
  throw std::system_error(error, std::generic_category(),
                          "cannot use the result folder " + path.string());
}

bool make_private_folder(const std::filesystem::path& path) {
  if (mkdir(path.c_str(), S_IRWXU) == 0) {
    return true;
  }
  if (errno == ENOENT) {
    std::error_code error;
    if (create_directories(path.parent_path(), error); error) {
      fail_to_use(path, error.value());
    }
    if (mkdir(path.c_str(), S_IRWXU) == 0) {
      return true;
    }
  }
  if (errno != EEXIST) {
    fail_to_use(path, errno);
  }
  return false;
}

bool holds_result(const std::filesystem::path& path) {
  return has_result(path) || exists(path / "summary.txt") || exists(path / "report.html");
}

}  // namespace

void prepare_folder(const std::filesystem::path& path) {
  if (make_private_folder(path)) {
    return;
  }
  struct stat folder {};
  struct stat name {};
  if (stat((path / "").c_str(), &folder) != 0 || lstat(path.c_str(), &name) != 0 ||
      access(path.c_str(), W_OK | X_OK) != 0) {
    fail_to_use(path, errno);
  }
  if (folder.st_uid != geteuid() || (name.st_uid != geteuid() && name.st_uid != 0) ||
      (folder.st_mode & S_IWOTH) != 0) {
    throw std::runtime_error(fmt::format(
        "other users could plant files in the result folder {}; name a new folder instead",
        path.string()));
  }
}

bool is_taken(const std::filesystem::path& path) {
  return is_symlink(path / kClaim) || holds_result(path);
}

std::filesystem::path make_unique_folder(const std::filesystem::path& stem) {
  std::filesystem::path path = stem;
  for (int number = 2; !make_private_folder(path); ++number) {
    path = fmt::format("{}-{}", stem.string(), number);
  }
  return path;
}

std::optional<std::string> claim_folder(const std::filesystem::path& path, const std::string& group,
                                        const std::string& run_id) {
  const std::filesystem::path claim = path / kClaim;
  if (!holds_result(path)) {
    // A symbolic link is made together with its contents.
    if (symlink(fmt::format("{}:{}", group, run_id).c_str(), claim.c_str()) == 0) {
      return run_id;
    }
    if (errno != EEXIST) {
      fail_to_use(path, errno);
    }
  }
  std::error_code unclaimed;
  const Words holder = split(read_symlink(claim, unclaimed).string(), ":");
  return holder.size() == 2 && holder[0] == group ? std::optional(holder[1]) : std::nullopt;
}

std::filesystem::path claim_next_run(const std::filesystem::path& path, const std::string& run_id) {
  std::filesystem::path folder = path;
  for (int number = 2; !claim_folder(folder, run_id, run_id); ++number) {
    folder = path / fmt::format("run-{}", number);
    prepare_folder(folder);
  }
  return folder;
}

void release_folder(const std::filesystem::path& path) {
  std::error_code ignored;
  remove(path / kClaim, ignored);
}

}  // namespace laggard
