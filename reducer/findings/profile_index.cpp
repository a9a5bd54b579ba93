#include "reducer/findings/profile_index.hpp"

#include <algorithm>

namespace laggard {
namespace {

constexpr std::size_t kDeepestStack = 1024;

template <typename Row>
std::unordered_map<std::uint64_t, const Row*> by_id(
    const google::protobuf::RepeatedPtrField<Row>& rows) {
  std::unordered_map<std::uint64_t, const Row*> index(rows.size());
  for (const Row& row : rows) {
    index.emplace(row.id(), &row);
  }
  return index;
}

template <typename Row>
const Row& row_in(const std::unordered_map<std::uint64_t, const Row*>& index, std::uint64_t id) {
  const auto found = index.find(id);
  return found == index.end() ? Row::default_instance() : *found->second;
}

}  // namespace

ProfileIndex::ProfileIndex(const Profile& profile)
    : profile_(&profile),
      functions_(by_id(profile.functions())),
      paths_(by_id(profile.paths())),
      sites_(by_id(profile.call_sites())) {
  const auto add_hosts = [this](const auto& rows) {
    for (const auto& row : rows) {
      hosts_.emplace(row.rank(), &row.host());
    }
  };
  add_hosts(profile.ranks());
  add_hosts(profile.totals().busiest_ranks());
  add_hosts(profile.totals().busiest_nodes());
}

const Function& ProfileIndex::function(FunctionId id) const {
  return row_in(functions_, id);
}

const CallPath& ProfileIndex::path(PathId id) const {
  return row_in(paths_, id);
}

const CallSite& ProfileIndex::site(SiteId id) const {
  return row_in(sites_, id);
}

const std::string& ProfileIndex::function_name(FunctionId id) const {
  static const std::string kUnknown = "(unknown)";
  const std::string& name = function(id).name();
  return name.empty() ? kUnknown : name;
}

FunctionId ProfileIndex::owner_of(PathId id) const {
  const CallPath& row = path(id);
  return row.owner() != 0 ? row.owner() : row.function();
}

std::vector<FunctionId> ProfileIndex::stack_of(PathId id) const {
  std::vector<FunctionId> stack;
  for (const CallPath* row = &path(id); row->id() != 0 && stack.size() < kDeepestStack;
       row = &path(row->parent())) {
    stack.push_back(row->function());
  }
  std::ranges::reverse(stack);
  return stack;
}

const std::string& ProfileIndex::host_of(RankId rank) const {
  const auto found = hosts_.find(rank);
  return found == hosts_.end() ? Rank::default_instance().host() : *found->second;
}

}  // namespace laggard
