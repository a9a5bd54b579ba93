#pragma once

// The page's data, as page/types.d.ts describes it.

#include <cstddef>
#include <nlohmann/json.hpp>
#include <unordered_map>
#include <vector>

#include "reducer/analysis/analysis.hpp"
#include "reducer/findings/profile_index.hpp"

namespace laggard::page {

using Json = nlohmann::json;

/// Numbers the functions that the page mentions, so that each name is in it once.
class FunctionNumbers {
 public:
  static constexpr int kNone = -1;

  int number_of(FunctionId function);
  [[nodiscard]] Json names(const ProfileIndex& index) const;

 private:
  std::vector<FunctionId> functions_;
  std::unordered_map<FunctionId, int> numbers_;
};

/// Verdict, findings and tables: all that comes from the analysis alone.
Json summary_data(const Analysis& analysis, FunctionNumbers& numbers);

Json timeline_data(const ProfileIndex& index, FunctionNumbers& numbers);
Json flame_data(const ProfileIndex& index, FunctionNumbers& numbers);

/// Times and matrices by rank, and by node.
Json place_data(const Profile& profile, const Analysis& analysis);

}  // namespace laggard::page
