#include <algorithm>
#include <cmath>

#include "exporters/call_tree/call_tree.hpp"
#include "exporters/html/page_data.hpp"
#include "reducer/model/spread.hpp"

namespace laggard::page {
namespace {

/// Of a frame and all that it calls.
struct FrameTimes {
  double seconds = 0;
  double mpi_seconds = 0;
  double slowest_seconds = 0;  ///< for each path outside MPI, on the rank where it took longest
  double excess_seconds = 0;   ///< the part of that above the mean and beyond noise
};

// Among n ranks that do the same, the most sampled one lies about sqrt(2 ln n) deviations above
// the mean. Without this allowance every small path would look imbalanced.
double excess_of(const Spread& spread, std::uint32_t ranks, double sample_seconds) {
  const double mean = mean_of(spread, ranks);
  const double noise = std::sqrt(2 * std::log(ranks) * mean * sample_seconds) + sample_seconds;
  return std::max(spread.max() - mean - noise, 0.0);
}

}  // namespace

Json flame_data(const ProfileIndex& index, FunctionNumbers& numbers) {
  const CallTree tree(index);
  const auto& nodes = tree.nodes();
  const std::uint32_t ranks = std::max(index.profile().totals().ranks(), 1U);
  const double sample_seconds = 1 / std::max(index.profile().job().sample_rate_hz(), 1.0);

  std::vector<FrameTimes> frames(nodes.size());
  for (std::size_t node = nodes.size() - 1; node != CallTree::kRoot; --node) {
    FrameTimes& frame = frames[node];
    for (const PathTime* time : nodes[node].times) {
      frame.seconds += time->seconds().sum();
      if (is_mpi_activity(time->activity())) {
        frame.mpi_seconds += time->seconds().sum();
      } else if (is_own_activity(time->activity())) {
        frame.slowest_seconds += time->seconds().max();
        frame.excess_seconds += excess_of(time->seconds(), ranks, sample_seconds);
      }
    }
    FrameTimes& parent = frames[nodes[node].parent];
    parent.seconds += frame.seconds;
    parent.mpi_seconds += frame.mpi_seconds;
    parent.slowest_seconds += frame.slowest_seconds;
    parent.excess_seconds += frame.excess_seconds;
  }

  Json::array_t data;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    const FrameTimes& frame = frames[node];
    data.push_back(Json::array(
        {nodes[node].parent, numbers.number_of(nodes[node].function), frame.seconds,
         frame.mpi_seconds,
         frame.slowest_seconds > 0 ? Json(frame.excess_seconds / frame.slowest_seconds) : Json()}));
  }
  return data;
}

}  // namespace laggard::page
