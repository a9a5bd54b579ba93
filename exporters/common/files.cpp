#include "exporters/common/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

namespace laggard {
namespace {

class OpenFile {
 public:
  OpenFile(int descriptor, std::string failure)
      : descriptor_(descriptor), failure_(std::move(failure)) {
    check(descriptor);
  }
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() {
    if (descriptor_ >= 0) {
      ::close(descriptor_);
    }
  }

  [[nodiscard]] int descriptor() const { return descriptor_; }

  void check(ssize_t result) const {
    if (result < 0) {
      throw std::system_error(errno, std::generic_category(), failure_);
    }
  }

  // Network file systems report a full disk only on closing.
  void write_and_close(std::string_view contents) {
    while (!contents.empty()) {
      const ssize_t written =
          TEMP_FAILURE_RETRY(::write(descriptor_, contents.data(), contents.size()));
      check(written);
      contents.remove_prefix(written);
    }
    check(::close(std::exchange(descriptor_, -1)));
  }

 private:
  int descriptor_;
  std::string failure_;
};

}  // namespace

void replace_file(const std::filesystem::path& path, std::string_view contents,
                  std::optional<gid_t> readers) {
  std::string draft = path.parent_path() / ("." + path.filename().string() + ".XXXXXX");
  OpenFile file(::mkostemp(draft.data(), O_CLOEXEC), "cannot write " + path.string());
  try {
    if (readers) {
      file.check(::fchown(file.descriptor(), -1, *readers));
      file.check(::fchmod(file.descriptor(), S_IRUSR | S_IWUSR | S_IRGRP));
    }
    file.write_and_close(contents);
    file.check(::rename(draft.c_str(), path.c_str()));
  } catch (const std::system_error&) {
    ::unlink(draft.c_str());
    throw;
  }
}

void write_file(const std::filesystem::path& path, std::string_view contents) {
  OpenFile file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666),
                "cannot write " + path.string());
  file.write_and_close(contents);
}

std::string read_file(const std::filesystem::path& path) {
  const std::string failure = "cannot read " + path.string();
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  const OpenFile file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC), failure);
  struct stat status {};
  file.check(::fstat(file.descriptor(), &status));
  if (!S_ISREG(status.st_mode)) {
    throw std::system_error(EINVAL, std::generic_category(), failure + ", which is not a file");
  }
  std::string contents(status.st_size, '\0');
  for (std::size_t filled = 0; filled < contents.size();) {
    const ssize_t got =
        TEMP_FAILURE_RETRY(::read(file.descriptor(), &contents[filled], contents.size() - filled));
    file.check(got);
    filled += got;
    if (got == 0) {
      contents.resize(filled);
    }
  }
  return contents;
}

}  // namespace laggard
