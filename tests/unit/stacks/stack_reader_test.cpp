#include "agent/stacks/stack_reader.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <csignal>
#include <random>

#include "agent/stacks/blocked_time.hpp"
#include "agent/stacks/crash_witness.hpp"

namespace laggard {
namespace {

class NoPlaces : public RankPlaces {
  SiteId site_of(const stacks::ThreadPlace& /*place*/) override { return 0; }
  RegionId region_of(const stacks::ThreadPlace& /*place*/) override { return 0; }
  stacks::ThreadPlace current_place(pid_t /*tid*/) override { return {}; }
};

class StackAreaReading : public testing::Test {
 protected:
  StackAreaReading() { area_.rank.thread_count = 1; }
  ~StackAreaReading() override { munmap(&area_, sizeof area_); }

  void write_sample(std::uint64_t cpu_ns, std::uint16_t callers) {
    stacks::SampleRecord record{};
    record.time = read_cycles();
    record.cpu_ns = cpu_ns;
    record.caller_count = callers;
    record.callers_hash = random_();
    stacks::ThreadArea& thread = area_.threads[0];
    for (const auto word : std::bit_cast<std::array<std::uint64_t, stacks::kRecordWords>>(record)) {
      thread.ring[thread.written++ % stacks::kRingWords] = word;
    }
    thread.written += callers;
  }

  stacks::StackArea& area_ = *static_cast<stacks::StackArea*>(mmap(
      nullptr, sizeof(stacks::StackArea), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0));
  const ClockMap clock_{
      .base_cycles = read_cycles(), .base_ns = to_nanos(1e9), .ns_per_cycle = 0.4};
  std::mt19937_64 random_{1};
  Names names_;
  NodeStacks node_{names_, ""};
  NoPlaces places_;
  StackReader reader_{node_, area_, getpid(), places_};
};

TEST_F(StackAreaReading, GivesEachSampleOnceAsTheRingWraps) {
  Nanos next_written = 1;
  Nanos next_read = 1;
  for (int round = 0; round < 100; ++round) {
    for (std::uint64_t count = random_() % 70; count > 0; --count) {
      write_sample(next_written++, random_() % (stacks::kMaxFrames + 1));
    }
    Observation observation;
    reader_.read(clock_, observation);
    for (const Sample& sample : observation.samples) {
      ASSERT_EQ(sample.duration, next_read++);
    }
    ASSERT_EQ(next_read, next_written);
    ASSERT_TRUE(observation.notices.empty());
  }
}

TEST_F(StackAreaReading, SurvivesScribblesAndSaysSo) {
  const auto scribble = [this](void* start, std::size_t bytes) {
    auto* words = static_cast<std::uint64_t*>(start);
    words[random_() % (bytes / sizeof *words)] = random_() >> (random_() % 64);
  };
  Observation observation;
  for (int round = 0; round < 2000; ++round) {
    write_sample(1000, 5);
    scribble(&area_.rank, 1024);
    scribble(area_.threads.data(), 128);
    area_.threads[0].ring[(area_.threads[0].written - 1 - random_() % 15) % stacks::kRingWords] =
        random_() >> (random_() % 64);
    observation = {};
    reader_.look_at_blocked_threads(clock_);
    reader_.read(clock_, observation);
    reader_.caller_at(random_());
    for (const Sample& sample : observation.samples) {
      ASSERT_GE(sample.duration, 0);
    }
  }
  EXPECT_TRUE(std::ranges::any_of(observation.notices, [](const RankNotice& notice) {
    return notice.text.find("wrote over") != std::string::npos;
  }));
}

TEST_F(StackAreaReading, FoldsNewStacksOnceDetailIsShed) {
  node_.shed_detail();
  write_sample(1000, 5);
  Observation observation;
  reader_.read(clock_, observation);
  const PathId callers = names_.path(observation.samples.at(0).path).parent;
  EXPECT_EQ(names_.function(names_.path(callers).function).name, "(folded)");
  EXPECT_NE(observation.notices.at(0).text.find("memory limit"), std::string::npos);
}

TEST(CrashWitness, BlamesTheFirstSignalUnlessTheRankRecovered) {
  const auto end_code_after = [](double computed_seconds) {
    CrashWitness witness;
    witness.note({.time = to_nanos(10), .path = 1}, SIGSEGV);
    witness.note({.time = to_nanos(10.1), .path = 2}, SIGABRT);
    witness.note({.time = to_nanos(10 + computed_seconds), .path = 3}, 0);
    Observation observation;
    observation.state = RankState::died;
    witness.explain_death(observation);
    return observation.end_code;
  };
  EXPECT_EQ(end_code_after(0.2), SIGSEGV);
  EXPECT_EQ(end_code_after(60), 0);
}

class BlockedAccount : public testing::Test {
 protected:
  /// Runs for a second with 50 looks, of which the first `catches` find the thread blocked.
  double second_with(int catches, double blocked_seconds) {
    for (int look = 0; look < 50; ++look) {
      RawSample sample;
      sample.time = now_ += to_nanos(0.02);
      if (look < catches) {
        account_.note_blocked(sample);
      } else {
        account_.note_running(now_);
      }
    }
    std::vector<RawSample> samples;
    account_.settle(to_nanos(blocked_seconds), to_nanos(1), false, samples);
    Nanos total = 0;
    for (const RawSample& sample : samples) {
      total += sample.duration;
    }
    return to_seconds(total);
  }

  Nanos now_ = 0;
  BlockedTime account_{0};
};

TEST_F(BlockedAccount, ScalesLooksToTheKernelsTotal) {
  EXPECT_NEAR(second_with(10, 0.3), 0.3, 1e-6);
  EXPECT_NEAR(second_with(20, 0.3), 0.3, 1e-6);
  EXPECT_TRUE(account_.is_blocking());
  EXPECT_EQ(second_with(0, 0), 0);
  EXPECT_FALSE(account_.is_blocking());
}

TEST_F(BlockedAccount, KeepsWhatFewLooksCannotStandFor) {
  const double first = second_with(1, 0.3);
  EXPECT_LT(first, 0.1);
  EXPECT_NEAR(first + second_with(15, 0.3), 0.6, 1e-6);
}

TEST_F(BlockedAccount, ForgetsTimeThatNoLookConfirms) {
  for (int second = 0; second < 100; ++second) {
    EXPECT_EQ(second_with(0, 0.05), 0);
  }
  EXPECT_LT(second_with(25, 0.5), 0.6);
}

}  // namespace
}  // namespace laggard
