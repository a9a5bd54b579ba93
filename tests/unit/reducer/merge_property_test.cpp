// Random profiles, merged in random ways, against plain sums.

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>
#include <vector>

#include "reducer/blame/trail.hpp"
#include "reducer/model/merge.hpp"
#include "reducer/model/rows.hpp"
#include "reducer/model/spread.hpp"
#include "reducer/tree/live_profile.hpp"
#include "reducer/tree/shape.hpp"
#include "reducer/waits/progress.hpp"

namespace laggard {
namespace {

constexpr int kSeeds = 30;
constexpr int kPaths = 600;

// Multiples of 1/16 add up exactly in any order.
double random_seconds(std::mt19937& random) {
  return static_cast<double>(random() % 400) / 16;
}

Profile random_node(std::mt19937& random, RankId rank) {
  Profile profile;
  Totals& totals = *profile.mutable_totals();
  totals.set_ranks(1);
  totals.set_start_ns(1 + random() % 1000);
  add_to_spread(*totals.mutable_useful_seconds(), rank, random_seconds(random));
  add_wait(*totals.mutable_waits(), static_cast<WaitKind>(random() % 8), random_seconds(random));
  Outlier& outlier = *totals.add_busiest_ranks();
  outlier.set_rank(rank);
  outlier.set_recent_useful_share(random_seconds(random));
  for (PathId path = 1; path <= kPaths; path += 1 + random() % 3) {
    PathTime& time = *profile.add_path_times();
    time.set_path(path);
    add_to_spread(*time.mutable_seconds(), rank, random_seconds(random));
  }
  CallSite& site = *profile.add_call_sites();
  site.set_id(1 + random() % 3);
  site.set_count(std::uint64_t{random()} << 8U);
  Cause& cause = *profile.add_causes();
  cause.set_path(1 + random() % 2);
  cause.set_direct_seconds(random_seconds(random));
  RankShare& culprit = *cause.add_culprits();
  culprit.set_rank(random() % 5);
  culprit.set_seconds(cause.direct_seconds());
  return profile;
}

std::vector<Profile> random_nodes(std::mt19937& random) {
  std::vector<Profile> nodes(2 + random() % 30);
  for (std::size_t rank = 0; rank < nodes.size(); ++rank) {
    nodes[rank] = random_node(random, static_cast<RankId>(rank));
  }
  return nodes;
}

std::string canonical(const Profile& profile) {
  return merge_profiles({&profile, 1}).SerializeAsString();
}

TEST(MergeProfiles, DoesNotDependOnOrderOrGrouping) {
  for (int seed = 0; seed < kSeeds; ++seed) {
    std::mt19937 random(seed);
    std::vector<Profile> nodes = random_nodes(random);
    const Profile flat = merge_profiles(nodes);
    while (nodes.size() > 1) {
      std::ranges::shuffle(nodes, random);
      const std::size_t count = std::min<std::size_t>(2 + random() % 4, nodes.size());
      Profile merged = merge_profiles(std::span(nodes.data() + nodes.size() - count, count));
      nodes.resize(nodes.size() - count);
      nodes.push_back(std::move(merged));
    }
    EXPECT_TRUE(canonical(nodes.front()) == canonical(flat)) << "seed " << seed;
  }
}

TEST(MergeProfiles, GivesTheSumAndTheRanksAtTheExtremes) {
  std::mt19937 random(1);
  const std::vector<Profile> nodes = random_nodes(random);
  std::map<PathId, std::map<RankId, double>> seconds;
  for (const Profile& node : nodes) {
    for (const PathTime& time : node.path_times()) {
      seconds[time.path()][static_cast<RankId>(time.seconds().min_rank())] = time.seconds().sum();
    }
  }
  const Profile merged = merge_profiles(nodes);
  ASSERT_EQ(merged.path_times_size(), seconds.size());
  for (const PathTime& time : merged.path_times()) {
    const std::map<RankId, double>& by_rank = seconds[time.path()];
    const auto value = [](const auto& entry) { return entry.second; };
    double sum = 0;
    for (const auto& entry : by_rank) {
      sum += entry.second;
    }
    EXPECT_EQ(time.seconds().sum(), sum);
    EXPECT_EQ(time.seconds().max_rank(), std::ranges::max_element(by_rank, {}, value)->first);
    EXPECT_EQ(time.seconds().min_rank(), std::ranges::min_element(by_rank, {}, value)->first);
  }
}

TEST(LiveProfile, ReachesTheFlatMergeThroughAnyTreeThoughMessagesFail) {
  for (int seed = 0; seed < kSeeds; ++seed) {
    std::mt19937 random(seed);
    std::vector<Profile> nodes = random_nodes(random);
    const int agents = static_cast<int>(nodes.size());
    const int fan_out = 2 + seed % 5;
    std::vector<LiveProfile> live(agents);
    Profile merged;
    for (int round = 0; round < 12; ++round) {
      for (AgentId agent = agents - 1; agent >= 0; --agent) {
        if (round < 2) {
          // Rows grow and are replaced, but never vanish.
          for (PathTime& time : *nodes[agent].mutable_path_times()) {
            const double seconds = time.seconds().sum() + random_seconds(random);
            time.clear_seconds();
            add_to_spread(*time.mutable_seconds(), agent, seconds);
          }
          Profile changes = nodes[agent];
          live[agent].update(agent, changes);
        }
        if (agent == 0) {
          live[0].apply_changes(merged);
          continue;
        }
        Profile changes = live[agent].take_changes();
        EXPECT_LE(changes.path_times_size(), kTimedRowsPerInterval);
        if (round < 3 && random() % 4 == 0) {
          live[agent].put_back(changes);
        } else {
          live[TreeShape(agent, agents, fan_out).parent()].update(agent, changes);
        }
      }
    }
    EXPECT_TRUE(canonical(merged) == canonical(merge_profiles(nodes))) << "seed " << seed;
    EXPECT_EQ(live[1].take_changes().path_times_size(), 0) << "only changes are sent";
  }
}

TEST(TreeShape, EveryAgentReachesEveryOtherAlongEdges) {
  for (const int agents : {1, 2, 5, 17, 70}) {
    for (const int fan_out : {2, 3, 16}) {
      for (AgentId from = 0; from < agents; ++from) {
        const TreeShape shape(from, agents, fan_out);
        EXPECT_LE(shape.children().size(), fan_out);
        for (const AgentId child : shape.children()) {
          EXPECT_EQ(TreeShape(child, agents, fan_out).parent(), from);
        }
        for (AgentId to = 0; to < agents; ++to) {
          AgentId at = from;
          for (int hops = 0; at != to && hops < 14; ++hops) {
            at = TreeShape(at, agents, fan_out).toward(to);
          }
          ASSERT_EQ(at, to);
        }
      }
    }
  }
}

TEST(Progress, MergesToTheLeastCountAtEachTickAndSurvivesTheWire) {
  constexpr std::uint32_t kTicks = 40;
  for (int seed = 0; seed < kSeeds; ++seed) {
    std::mt19937 random(seed);
    Progress all;
    std::vector<std::uint64_t> least(kTicks, ~std::uint64_t{0});
    for (std::uint32_t member = 0; member < 6; ++member) {
      const Member self{static_cast<RankId>(member), member};
      Progress one{6, 1, false, {}};
      std::uint64_t count = 0;
      for (std::uint32_t tick = 0; tick < kTicks; ++tick) {
        if (tick == 0 || random() % 3 == 0) {
          count += 1 + random() % 2;
          one.steps.push_back({tick, count, self, tick % 7 == 0 ? kNever : Nanos(random()), self});
        }
        least[tick] = std::min(least[tick], count);
      }
      merge_progress(all, decode_progress(encode_progress(1, one)), 0);
    }
    EXPECT_TRUE(all.is_complete());
    EXPECT_EQ(decode_progress(encode_progress(1, all)), all);
    for (std::uint32_t tick = 0; tick < kTicks; ++tick) {
      EXPECT_EQ(all.at(tick).count, least[tick]);
    }
  }
}

TEST(Trail, KeepsTheTimeOfAnyLongStretchInBoundedMemory) {
  constexpr Nanos kPeriod = 10'000'000;
  constexpr int kSamples = 60'000;
  std::mt19937 random(1);
  Trail trail;
  for (int index = 1; index <= kSamples; ++index) {
    trail.add(TrailSample{index * kPeriod, 1 + random() % 8, 1, 0.01F, 1e-4F, false});
  }
  Trail copy;
  copy.take(trail.encode(0, kSamples * kPeriod), kSamples * kPeriod);
  EXPECT_LT(copy.samples(0, kNever).size(), 4000);
  for (const int back : {100, 3000, 20'000, kSamples}) {
    double seconds = 0;
    for (const TrailSample& sample : copy.samples((kSamples - back) * kPeriod, kNever)) {
      seconds += sample.seconds;
    }
    EXPECT_NEAR(seconds, back * 0.01, back * 0.01 * 0.05) << back;
  }
}

}  // namespace
}  // namespace laggard
