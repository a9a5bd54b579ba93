#include "agent/system/segments.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <vector>

#include "agent/system/environment.hpp"

namespace laggard {
namespace {

// Long enough for any agent that is on its way to have found the segment.
constexpr std::time_t kAbandonedSeconds = 600;

struct SegmentFile {
  std::filesystem::path path;
  std::string run_id;
  bool is_abandoned = false;
};

std::vector<SegmentFile> own_segment_files() {
  std::vector<SegmentFile> files;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(kSharedMemoryFolder, ignored)) {
    const Words parts = split(entry.path().filename().string(), "-");
    struct stat status {};
    if (parts.size() == 3 && parts[0] == "laggard" && lstat(entry.path().c_str(), &status) == 0 &&
        S_ISREG(status.st_mode) && status.st_uid == geteuid() && parts[1].size() == 32) {
      const bool is_old = std::time(nullptr) - status.st_mtime > kAbandonedSeconds;
      files.push_back({entry.path(), parts[1],
                       is_old && kill(std::atoi(parts[2].c_str()), 0) != 0 && errno == ESRCH});
    }
  }
  return files;
}

}  // namespace

bool has_segments(const std::string& run_id) {
  return std::ranges::count(own_segment_files(), run_id, &SegmentFile::run_id) > 0;
}

void remove_segments(const std::string& run_id) {
  for (const SegmentFile& file : own_segment_files()) {
    if (file.run_id == run_id || file.is_abandoned) {
      unlink(file.path.c_str());
    }
  }
}

}  // namespace laggard
