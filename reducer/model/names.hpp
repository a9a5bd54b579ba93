#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>

#include "reducer/model/ids.hpp"

namespace laggard {

struct FunctionName {
  FunctionId id = 0;
  std::string name;
  std::string module;
  std::string file;
};

struct PathName {
  PathId id = 0;
  PathId parent = 0;
  FunctionId function = 0;
  FunctionId owner = 0;
};

struct SourceLine {
  std::string file;
  std::uint32_t line = 0;
};

struct SiteName {
  SiteId id = 0;
  std::string call;
  FunctionId function = 0;
  SourceLine source;
};

/// Indexes a node's source lines; 0 means unknown.
using LineIndex = std::uint32_t;

/// What the ids on one node stand for. Entries are never removed or moved.
class Names {
 public:
  /// Past this many, new stacks are cut back to their known part plus a "(folded)" frame.
  static constexpr std::size_t kMaxPaths = 50'000;

  FunctionId add_function(std::string_view name, std::string_view module, std::string_view file);

  /// `is_own` is false for a frame whose time belongs to its caller, such as the C library's.
  PathId add_path(PathId parent, FunctionId function, bool is_own);

  SiteId add_site(std::string_view call, FunctionId caller, const SourceLine& source);
  LineIndex add_line(const SourceLine& source);

  // These return an empty entry for an unknown id.
  [[nodiscard]] const FunctionName& function(FunctionId id) const;
  [[nodiscard]] const PathName& path(PathId id) const;
  [[nodiscard]] const SiteName& site(SiteId id) const;
  [[nodiscard]] const SourceLine& line(LineIndex index) const;

  // In the order in which they were added, so parents come first.
  [[nodiscard]] const std::deque<FunctionName>& functions() const { return functions_; }
  [[nodiscard]] const std::deque<PathName>& paths() const { return paths_; }

  [[nodiscard]] bool has_folded_paths() const { return paths_.size() >= kMaxPaths; }

 private:
  std::deque<FunctionName> functions_;
  std::deque<PathName> paths_;
  std::deque<SourceLine> lines_{SourceLine{}};
  std::unordered_map<FunctionId, const FunctionName*> function_by_id_;
  std::unordered_map<PathId, const PathName*> path_by_id_;
  std::unordered_map<SiteId, SiteName> site_by_id_;
  std::unordered_map<std::uint64_t, LineIndex> line_by_hash_;
};

}  // namespace laggard
