#pragma once

#include <span>
#include <string>

// These throw std::runtime_error.
namespace laggard {

struct ArchivedFile {
  std::string name;
  std::string contents;
};

std::string tar_of(std::span<const ArchivedFile> files);
std::string gzip_of(std::string contents);

}  // namespace laggard
