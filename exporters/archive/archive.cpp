#include "exporters/archive/archive.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <memory>
#include <stdexcept>

namespace laggard {
namespace {

la_ssize_t append_to_string(archive*, void* text, const void* bytes, std::size_t size) {
  static_cast<std::string*>(text)->append(static_cast<const char*>(bytes), size);
  return static_cast<la_ssize_t>(size);
}

std::string archive_of(std::span<const ArchivedFile> files, int format, int filter) {
  std::string bytes;
  const std::unique_ptr<archive, decltype(&archive_write_free)> writer(archive_write_new(),
                                                                       archive_write_free);
  const auto check = [&](la_ssize_t status) {
    if (status < 0) {
      const char* reason = archive_error_string(writer.get());
      throw std::runtime_error(std::string("cannot pack the export: ") +
                               (reason != nullptr ? reason : "out of memory"));
    }
  };
  check(archive_write_set_format(writer.get(), format));
  check(archive_write_add_filter(writer.get(), filter));
  check(archive_write_set_bytes_in_last_block(writer.get(), 1));
  check(archive_write_open(writer.get(), &bytes, nullptr, append_to_string, nullptr));
  for (const auto& [name, contents] : files) {
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                              archive_entry_free);
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | S_IRUSR | S_IWUSR);
    archive_entry_set_size(entry.get(), static_cast<la_int64_t>(contents.size()));
    check(archive_write_header(writer.get(), entry.get()));
    check(archive_write_data(writer.get(), contents.data(), contents.size()));
  }
  check(archive_write_close(writer.get()));
  return bytes;
}

}  // namespace

std::string tar_of(std::span<const ArchivedFile> files) {
  return archive_of(files, ARCHIVE_FORMAT_TAR_USTAR, ARCHIVE_FILTER_NONE);
}

std::string gzip_of(std::string contents) {
  const ArchivedFile file{"", std::move(contents)};
  return archive_of({&file, 1}, ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_GZIP);
}

}  // namespace laggard
