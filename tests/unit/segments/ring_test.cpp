#include <gtest/gtest.h>

#include <atomic>
#include <deque>
#include <memory>
#include <random>
#include <thread>

#include "sampler/segment/schedule.hpp"
#include "sampler/segment/shared.hpp"

namespace laggard::segment {
namespace {

struct Numbered {
  std::uint64_t number;
  std::uint64_t complement;
};
constexpr std::size_t kSmallCapacity = 24;
using SmallRing = Ring<Numbered, kSmallCapacity>;

TEST(Ring, BehavesLikeABoundedQueueThatRemembersItsFirstLoss) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    const auto ring = std::make_unique<SmallRing>();
    std::uint64_t position = 0;
    std::deque<std::uint64_t> queue;
    Cycles first_loss = 0;
    for (Cycles time = 1; time < 2000; ++time) {
      if (random() % (2 + seed) != 0) {
        ring->push({time, ~time}, time);
        if (queue.size() < kSmallCapacity) {
          queue.push_back(time);
        } else if (first_loss == 0) {
          first_loss = time;
        }
        continue;
      }
      std::deque<std::uint64_t> drained;
      ring->drain(position, [&](Numbered record) { drained.push_back(record.number); });
      ASSERT_EQ(drained, std::exchange(queue, {})) << "seed " << seed;
      ASSERT_EQ(ring->take_loss(), std::exchange(first_loss, 0)) << "seed " << seed;
    }
  }
}

TEST(Ring, GivesAConcurrentReaderEachAcceptedRecordWholeAndInOrder) {
  const auto ring = std::make_unique<SmallRing>();
  std::atomic<bool> is_done = false;
  std::uint64_t expected = 0;
  std::uint64_t faults = 0;
  std::thread writer([&] {
    for (Cycles time = 1; time < 2'000'000; ++time) {
      ring->push({ring->written, ~ring->written}, time);
    }
    is_done = true;
  });
  std::uint64_t position = 0;
  for (bool was_done = false; !was_done;) {
    was_done = is_done;
    ring->drain(position, [&](Numbered record) {
      faults += record.number != expected || record.complement != ~expected ? 1 : 0;
      ++expected;
    });
  }
  writer.join();
  EXPECT_EQ(faults, 0);
  EXPECT_EQ(expected, ring->written);
}

TEST(Ring, ReaderDoesBoundedWorkWhateverTheWritersPositionSays) {
  std::mt19937_64 random(1);
  const auto ring = std::make_unique<SmallRing>();
  std::uint64_t position = 0;
  for (int round = 0; round < 1000; ++round) {
    ring->written = round % 2 == 0 ? random() : position + random() % 64 - 16;
    std::size_t visits = 0;
    ring->drain(position, [&](Numbered /*record*/) { ++visits; });
    ASSERT_LE(visits, kSmallCapacity);
    ASSERT_EQ(ring->room(), kSmallCapacity);
  }
}

TEST(Ticks, OfACoarserLevelAreAmongThoseOfAFinerOne) {
  std::mt19937_64 random(2);
  for (int round = 0; round < 2000; ++round) {
    const auto time = static_cast<std::int64_t>(random() >> 4U);
    const unsigned level = 1 + random() % ticks::kMaxLevel;
    const std::uint64_t tick = ticks::first_after(time, level);
    ASSERT_GT(ticks::time_of(tick), time);
    ASSERT_EQ(ticks::first_after(ticks::time_of(tick) - 1, level - 1), tick);
    ASSERT_LE(ticks::first_after(time, level - 1), tick);
  }
}

}  // namespace
}  // namespace laggard::segment
