#pragma once

#include <string>
#include <vector>

#include "reducer/findings/rank_set.hpp"
#include "reducer/model/ids.hpp"

namespace laggard {

/// In the order in which findings are shown.
enum class Severity {
  kError,  ///< the job is wrong, stuck or dead
  kCost,   ///< the job loses time
  kNote,   ///< worth knowing, and outside the verdict
};

/// Text is in whole sentences, and holds users' names as they are: exporters escape them.
struct Finding {
  std::string kind{};  ///< such as load_imbalance or deadlock
  Severity severity = Severity::kCost;
  RankSet ranks{};  ///< those at fault; empty if none is named
  std::string message{};
  double cost_seconds = 0;   ///< summed over ranks; 0 if the finding has no price
  double error_seconds = 0;  ///< one standard error of the cost
  std::vector<std::string> evidence{};
  std::string advice{};
  std::string prediction{};  ///< what mending it would gain, if that can be told
  FunctionId function = 0;   ///< what it is about, for views that link to it
  std::string host{};        ///< if it is about a node
};

}  // namespace laggard
