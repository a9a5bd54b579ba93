#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "exporters/cube/locations.hpp"

namespace laggard::cube {

/// The file that describes a cube's three dimensions, and the numbers that it gives to things.
struct Anchor {
  std::string xml;
  std::vector<std::uint32_t> metric_ids;
  std::vector<std::uint32_t> node_ids;
};

/// Leaves out the metrics that are not `used`.
Anchor anchor_of(const ProfileIndex& index, const Severities& severities,
                 const std::vector<bool>& used, const std::vector<Location>& locations);

}  // namespace laggard::cube
