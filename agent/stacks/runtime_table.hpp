#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "reducer/model/common.pb.h"

namespace laggard {

/// The functions of parallel runtimes whose time is not useful work.
class RuntimeTable {
 public:
  /// Throws std::runtime_error, naming the place, if the file is not a valid table.
  static RuntimeTable load(const std::filesystem::path& path);

  /// COMPUTING if no pattern matches the demangled name. The longest pattern wins.
  [[nodiscard]] Activity activity_of(std::string_view function) const;

 private:
  struct Pattern {
    std::string text;
    bool is_prefix;
    Activity activity;
  };
  std::vector<Pattern> patterns_;
};

}  // namespace laggard
