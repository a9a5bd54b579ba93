#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "reducer/model/ids.hpp"
#include "reducer/model/profile.pb.h"

namespace laggard {

/// Looks up a profile's rows by id. The profile must outlive it. Unknown ids give empty rows.
class ProfileIndex {
 public:
  explicit ProfileIndex(const Profile& profile);

  [[nodiscard]] const Profile& profile() const { return *profile_; }
  [[nodiscard]] const Function& function(FunctionId id) const;
  [[nodiscard]] const CallPath& path(PathId id) const;
  [[nodiscard]] const CallSite& site(SiteId id) const;

  /// "(unknown)" where there is none.
  [[nodiscard]] const std::string& function_name(FunctionId id) const;

  /// The function that answers for a path's time: its owner, or else its innermost frame.
  [[nodiscard]] FunctionId owner_of(PathId id) const;

  /// Outermost first. Finite even if the parents form a cycle.
  [[nodiscard]] std::vector<FunctionId> stack_of(PathId id) const;

  /// Empty where it is not known, as for most ranks of a live profile.
  [[nodiscard]] const std::string& host_of(RankId rank) const;

 private:
  const Profile* profile_;
  std::unordered_map<FunctionId, const Function*> functions_;
  std::unordered_map<PathId, const CallPath*> paths_;
  std::unordered_map<SiteId, const CallSite*> sites_;
  std::unordered_map<RankId, const std::string*> hosts_;
};

}  // namespace laggard
