#include "reducer/model/names.hpp"

namespace laggard {
namespace {

std::uint64_t hash_of(const SourceLine& source) {
  return combine_ids(id_of_text(source.file), source.line);
}

}  // namespace

FunctionId Names::add_function(std::string_view name, std::string_view module,
                               std::string_view file) {
  const FunctionId id = id_of_text(name);
  auto [entry, is_new] = function_by_id_.try_emplace(id);
  if (is_new) {
    functions_.push_back({id, std::string(name), std::string(module), std::string(file)});
    entry->second = &functions_.back();
  }
  return id;
}

PathId Names::add_path(PathId parent, FunctionId function, bool is_own) {
  if (has_folded_paths() && !path_by_id_.contains(combine_ids(parent, function))) {
    function = add_function("(folded)", "", "");
    if (path(parent).function == function) {
      return parent;
    }
    is_own = true;
  }
  const PathId id = combine_ids(parent, function);
  auto [entry, is_new] = path_by_id_.try_emplace(id);
  if (is_new) {
    const FunctionId owner = is_own || parent == 0 ? function : path(parent).owner;
    paths_.push_back({id, parent, function, owner});
    entry->second = &paths_.back();
  }
  return id;
}

SiteId Names::add_site(std::string_view call, FunctionId caller, const SourceLine& source) {
  const SiteId id = combine_ids(combine_ids(id_of_text(call), caller), hash_of(source));
  if (!site_by_id_.contains(id)) {
    site_by_id_[id] = {id, std::string(call), caller, source};
  }
  return id;
}

LineIndex Names::add_line(const SourceLine& source) {
  if (source.line == 0) {
    return 0;
  }
  const auto [entry, is_new] =
      line_by_hash_.try_emplace(hash_of(source), static_cast<LineIndex>(lines_.size()));
  if (is_new) {
    lines_.push_back(source);
  }
  return entry->second;
}

const FunctionName& Names::function(FunctionId id) const {
  static const FunctionName unknown;
  const auto entry = function_by_id_.find(id);
  return entry == function_by_id_.end() ? unknown : *entry->second;
}

const PathName& Names::path(PathId id) const {
  static const PathName unknown;
  const auto entry = path_by_id_.find(id);
  return entry == path_by_id_.end() ? unknown : *entry->second;
}

const SiteName& Names::site(SiteId id) const {
  static const SiteName unknown;
  const auto entry = site_by_id_.find(id);
  return entry == site_by_id_.end() ? unknown : entry->second;
}

const SourceLine& Names::line(LineIndex index) const {
  return lines_[index < lines_.size() ? index : 0];
}

}  // namespace laggard
