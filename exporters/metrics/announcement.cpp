#include "exporters/metrics/announcement.hpp"

#include <fmt/format.h>
#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <nlohmann/json.hpp>
#include <optional>
#include <system_error>

#include "exporters/common/files.hpp"

namespace laggard {
namespace {

namespace fs = std::filesystem;

constexpr const char* kUrlFile = "metrics-url";
constexpr const char* kTargetLink = "metrics-target";
constexpr std::string_view kTargetPrefix = "laggard-";
constexpr std::size_t kLongestIdInName = 64;

// A folder with the set-group-ID bit hands its group to new files, even if the user is not in it.
std::optional<gid_t> readers_of_targets(const MetricsOptions& options) {
  if (!options.targets_group.empty()) {
    const group* entry = ::getgrnam(options.targets_group.c_str());
    if (entry == nullptr) {
      throw std::runtime_error("there is no group " + options.targets_group);
    }
    return entry->gr_gid;
  }
  struct stat folder {};
  if (::stat(options.targets_dir.c_str(), &folder) == 0 && (folder.st_mode & S_ISGID) != 0) {
    return folder.st_gid;
  }
  return std::nullopt;
}

// The random part keeps other users from taking the name first.
std::string target_file_name(const std::string& job_id) {
  std::string id = job_id.substr(0, kLongestIdInName);
  std::ranges::replace_if(
      id, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '.'; }, '_');
  return fmt::format("{}{}-{}.json", kTargetPrefix, id, random_token());
}

}  // namespace

std::string random_token() {
  std::array<std::uint64_t, 2> bits{};
  if (::getentropy(bits.data(), sizeof bits) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot get random bytes");
  }
  return fmt::format("{:016x}{:016x}", bits[0], bits[1]);
}

void publish_url(const fs::path& folder, const std::string& url) {
  replace_file(folder / kUrlFile, url + '\n');
}

void announce_target(const MetricsOptions& options, const std::string& host_and_port,
                     const std::string& path) {
  nlohmann::json target;
  target["targets"].push_back(host_and_port);
  target["labels"]["__metrics_path__"] = path;
  const fs::path file = fs::absolute(options.targets_dir / target_file_name(options.job_id));
  const std::optional<gid_t> readers = readers_of_targets(options);
  fs::create_symlink(file, options.folder / kTargetLink);
  replace_file(file, nlohmann::json::array({target}).dump() + '\n', readers);
}

void withdraw_metrics(const fs::path& folder) noexcept {
  std::error_code already_gone;
  const fs::path target = fs::read_symlink(folder / kTargetLink, already_gone);
  if (target.filename().string().starts_with(kTargetPrefix) && target.extension() == ".json") {
    fs::remove(target, already_gone);
  }
  fs::remove(folder / kTargetLink, already_gone);
  fs::remove(folder / kUrlFile, already_gone);
}

}  // namespace laggard
