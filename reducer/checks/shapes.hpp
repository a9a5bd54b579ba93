#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reducer/findings/rank_set.hpp"

namespace laggard {

struct Shape {
  std::string name;  ///< "a ring", "a 2-D halo of 4 x 3 ranks"
  /// Ranks that send outside the shape, or that exchange nothing with a neighbour in it.
  RankSet breakers;
};

/// The regular shape that fits best, if one fits well. `targets` lists, for each rank and in
/// order, the other ranks that it sends to regularly.
std::optional<Shape> recognise_shape(const std::vector<RankSet>& targets);

}  // namespace laggard
