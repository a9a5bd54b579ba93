#include <gtest/gtest.h>
#include <sys/mman.h>

#include <cstdlib>
#include <memory>
#include <random>

#include "agent/segments/rank_reader.hpp"
#include "agent/segments/saved_totals.hpp"
#include "tests/support/files.hpp"

namespace laggard {
namespace {

using segment::Segment;

constexpr Cycles kRankStart = 1000;
constexpr Cycles kReadTime = 2'000'000'000;

/// A segment of rank 1 of 4 with one call site, and a reader of it. One cycle is a nanosecond.
class ReadSegment {
 public:
  ReadSegment()
      : shared_(*static_cast<Segment*>(mmap(nullptr, sizeof(Segment), PROT_READ | PROT_WRITE,
                                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
    segment::Header& header = shared_.header;
    header.magic = segment::kMagic;
    header.life = segment::Life::running;
    header.rank = 1;
    header.world_size = 4;
    header.start = kRankStart;
    header.thread_count = 2;
    header.site_count = 2;
    shared_.sites[1].call = {"MPI_Send"};
    schedule_.clock = {0, 1'000'000'000, 1};
    reader_.emplace(shared_, 0, names_, stacks_);
    observation_ = reader_->introduce(schedule_.clock).value_or(Observation{});
  }
  ~ReadSegment() {
    reader_.reset();
    munmap(&shared_, sizeof shared_);
  }
  ReadSegment(const ReadSegment&) = delete;
  ReadSegment& operator=(const ReadSegment&) = delete;

  Segment& shared() { return shared_; }

  const Observation& read(std::optional<Cycles> gone_since) {
    if (reader_) {
      reader_->read(schedule_, gone_since, true, observation_);
    }
    return observation_;
  }

 private:
  Segment& shared_;
  Names names_;
  NodeStacks stacks_{names_, {}};
  segment::Schedule schedule_;
  std::optional<RankReader> reader_;
  Observation observation_;
};

TEST(RankReader, KeepsCountsBeyond32BitsAndAddsTheCallInProgress) {
  ReadSegment rank;
  segment::ThreadSlot& thread = rank.shared().threads[0];
  thread.sites[1] = {(1ULL << 33U) + 1, (1ULL << 50U) + 1, 500'000'000, 0, 0, 0, 0};
  thread.phase = segment::Phase::in_call;
  thread.current.site = 1;
  thread.enter = kReadTime - 250'000'000;

  const Observation& seen = rank.read(kReadTime);
  ASSERT_EQ(seen.sites.size(), 1);
  EXPECT_EQ(seen.sites[0].count, (1ULL << 33U) + 1);
  EXPECT_EQ(seen.sites[0].bytes, (1ULL << 50U) + 1);
  EXPECT_DOUBLE_EQ(seen.mpi_seconds, 0.75);
  EXPECT_EQ(seen.state, RankState::died);
}

/// Small values lead the reader on into the tables, and wild ones try to lead it out of them.
void scribble_on(void* part, std::size_t bytes, std::mt19937& random) {
  auto* const words = static_cast<std::uint32_t*>(part);
  const std::size_t count = std::min<std::size_t>(bytes, 1024) / sizeof *words;
  for (std::size_t left = random() % (count + 1); left > 0; --left) {
    const std::array<std::uint64_t, 5> values{0, random() % 8, random() & 0x07070707U, random(),
                                              ~0U};
    words[random() % count] = values[random() % values.size()];
  }
}

void scribble_on(Segment& shared, std::mt19937& random) {
  const auto on = [&](auto&... parts) { (scribble_on(&parts, sizeof parts, random), ...); };
  on(shared.header, shared.sites, shared.partners, shared.regions, shared.communicators);
  on(shared.channels, shared.doubtful_until, shared.requests.handles, shared.requests.requests);
  on(shared.posts, shared.calls, shared.operations, shared.closed_channels);
  on(shared.board.logs, shared.board.reports, shared.board.type_uses, shared.board.type_use_count);
  on(shared.stacks.rank, shared.stacks.threads);
  on(shared.threads[0], shared.threads[0].sites, shared.threads[0].request_handles);
  for (std::uint64_t* written : {&shared.posts.written, &shared.calls.written,
                                 &shared.operations.written, &shared.closed_channels.written}) {
    *written = random() % 16;
  }
  // Mostly few threads and sites, as reading all of them takes milliseconds.
  shared.header.thread_count %= random() % 50 == 0 ? ~0U : 4;
  shared.stacks.rank.thread_count = shared.stacks.rank.thread_count % 4;
}

void expect_usable(const Observation& seen) {
  ASSERT_EQ(seen.rank, 1);
  ASSERT_LE(seen.start, seen.end);
  ASSERT_GE(seen.mpi_seconds, 0);
  ASSERT_LE(seen.mpi_seconds + seen.paused_seconds, to_seconds(seen.end - seen.start) + 1e-3);
  for (const TickedCall& call : seen.calls) {
    ASSERT_LE(call.enter, call.exit);
    ASSERT_LE(call.first_need + call.need_count, seen.needs.size());
  }
  for (const Need& need : seen.needs) {
    ASSERT_TRUE(need.partner >= kNoRank && need.partner < 4 && WaitKind_IsValid(need.kind));
  }
  for (const Membership& membership : seen.memberships) {
    ASSERT_TRUE(membership.position < membership.size && membership.size <= 4);
  }
  for (const PartnerTotal& partner : seen.partners) {
    ASSERT_TRUE(partner.partner >= kNoRank && partner.partner < 4);
  }
}

// LAGGARD_TEST_SEEDS=N makes it a longer search.
TEST(RankReader, GivesUsableObservationsOfAScribbledSegment) {
  const char* const seeds = std::getenv("LAGGARD_TEST_SEEDS");
  for (int seed = 0; seed < (seeds == nullptr ? 60 : std::atoi(seeds)); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    ReadSegment rank;
    for (int round = 0; round < 4; ++round) {
      scribble_on(rank.shared(), random);
      ASSERT_NO_FATAL_FAILURE(expect_usable(rank.read(std::nullopt)));
    }
  }
}

TEST(SavedTotals, AreReadWhenWholeAndSkippedWhenCutShort) {
  ReadSegment rank;
  segment::Header& header = rank.shared().header;
  header.created = {1, 1'000'000'001};
  header.saved = {kReadTime, 3'000'000'000};
  header.host = {"n7"};
  const auto bytes_of = [](const auto& value) {
    return std::string(reinterpret_cast<const char*>(&value), sizeof value);
  };
  const std::string whole = bytes_of(segment::SavedPart{0, sizeof header}) + bytes_of(header) +
                            bytes_of(segment::SavedPart{0, 0});
  const test::TemporaryFolder folder;
  for (std::size_t length = 0; length <= whole.size(); length += 8) {
    test::write_file(folder / (std::to_string(length) + ".totals"), whole.substr(0, length));
  }
  test::write_file(folder / "wild.totals", bytes_of(segment::SavedPart{~0ULL - 8, 16}) + whole);

  Names names;
  std::vector<std::string> hosts;
  read_saved_totals(folder.path(), names, [&](const Observation& seen, const std::string& host) {
    hosts.push_back(host);
    EXPECT_EQ(seen.end - seen.start, kReadTime - kRankStart);
  });
  EXPECT_EQ(hosts, std::vector<std::string>{"n7"});
}

}  // namespace
}  // namespace laggard
