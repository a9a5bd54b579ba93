#include "reducer/timeline/episode_picker.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

namespace laggard {
namespace {

TEST(EpisodePicker, EndsWithTheThreeWorstWindowsAndATypicalOne) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    std::normal_distribution<double> usual(0.8, 0.02);
    std::map<std::uint64_t, double> shares{{0, 0.3}};
    for (const double bad : {0.1, 0.2, 0.5, 0.6}) {
      shares[shares.size() * 100 + random() % 100] = bad;
    }
    EpisodePicker picker;
    std::map<std::uint32_t, double> kept;
    int picks = 0;
    for (std::uint64_t window = 0; window < 600; ++window) {
      const double share = shares.try_emplace(window, usual(random)).first->second;
      if (const auto slot = picker.offer(window, share)) {
        kept[*slot] = share;
        ++picks;
      }
    }
    EXPECT_EQ((std::set{kept[0], kept[1], kept[2]}), (std::set{0.1, 0.2, 0.3}));
    EXPECT_NEAR(kept[kTypicalEpisodeSlot], 0.8, 0.01);
    EXPECT_LT(picks, 40);
  }
}

TEST(EpisodePicker, KeepsTheOnlyWindowOfAShortRunOnce) {
  EpisodePicker picker;
  EXPECT_EQ(picker.offer(0, 0.9), 0U);
  EXPECT_EQ(picker.offer(0, 0.1), std::nullopt);
}

}  // namespace
}  // namespace laggard
