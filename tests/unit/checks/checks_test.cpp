#include "reducer/checks/checks.hpp"

#include <gmock/gmock.h>

#include <functional>
#include <random>

#include "reducer/checks/check_recorder.hpp"
#include "reducer/checks/ledger.hpp"
#include "reducer/checks/mistakes.hpp"
#include "reducer/checks/patterns.hpp"
#include "reducer/model/merge.hpp"
#include "tests/unit/checks/toy_mpi.hpp"

namespace laggard {
namespace {

using test::ToyMpi;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

using Edit = std::function<void(Observation&)>;

class DeadlockProof : public testing::Test {
 protected:
  /// The job stands still while each rank's own node watches it.
  Profile watch(
      const ToyMpi& job, int seconds = 5, const Edit& edit = [](Observation&) {}) {
    std::vector<Profile> nodes(job.size());
    for (RankId rank = 0; rank < job.size(); ++rank) {
      Observation observation = job.observe(rank);
      edit(observation);
      CheckRecorder recorder;
      for (int second = 1; second <= seconds; ++second) {
        recorder.add({&observation, 1}, names_, to_nanos(second));
      }
      recorder.write_to(nodes[rank]);
    }
    Profile profile = merge_profiles(nodes);
    profile.mutable_totals()->set_ranks(job.size());
    profile.mutable_totals()->set_world_size(job.size());
    profile.mutable_totals()->set_oldest_update_ns(to_nanos(seconds));
    return profile;
  }

  static RankSet deadlocked_in(const Profile& profile) {
    return find_deadlock(profile).value_or(Finding{}).ranks;
  }

  /// Returns the ranks that are left waiting.
  RankSet run_out(ToyMpi& job) {
    RankSet waiting;
    for (bool has_moved = true; has_moved;) {
      has_moved = false;
      waiting.clear();
      for (RankId rank = 0; rank < job.size(); ++rank) {
        has_moved |= job.step(rank);
        if (!job.has_finished(rank)) {
          waiting.push_back(rank);
        }
      }
    }
    return waiting;
  }

  std::mt19937 random_{1};
  Names names_;
  SiteId site_ = names_.add_site("MPI_Barrier", 0, {});
};

TEST_F(DeadlockProof, NeverNamesARankThatCanGoOn) {
  int proofs = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    ToyMpi job(random_, site_);
    for (auto steps = random_() % 40; steps > 0; --steps) {
      job.step(static_cast<RankId>(random_() % job.size()));
    }
    ToyMpi later = job;
    run_out(later);
    for (const RankId rank : deadlocked_in(watch(job))) {
      ASSERT_EQ(later.position_of(rank), job.position_of(rank)) << "trial " << trial;
      ++proofs;
    }
  }
  EXPECT_GT(proofs, 300);
}

TEST_F(DeadlockProof, NamesAllRanksOfAJobThatHasComeToAHalt) {
  int deadlocks = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    ToyMpi job(random_, site_);
    const RankSet waiting = run_out(job);
    ASSERT_EQ(deadlocked_in(watch(job)), waiting) << "trial " << trial;
    deadlocks += waiting.empty() ? 0 : 1;
  }
  EXPECT_GT(deadlocks, 300);
}

TEST_F(DeadlockProof, NeedsEveryPartOfTheEvidence) {
  ToyMpi job(random_, site_);
  while (run_out(job).empty()) {
    job = ToyMpi(random_, site_);
  }
  Profile profile = watch(job);
  ASSERT_THAT(deadlocked_in(profile), Not(IsEmpty()));
  profile.mutable_totals()->set_world_size(job.size() + 1);
  EXPECT_THAT(deadlocked_in(profile), IsEmpty()) << "a node is missing";
  EXPECT_THAT(deadlocked_in(watch(job, 4)), IsEmpty()) << "there is no second snapshot";
  const std::vector<Edit> doubts = {
      [](Observation& seen) { seen.checks.has_thread_that_may_call = true; },
      [](Observation& seen) { seen.checks.messages.is_exact = false; },
      [](Observation& seen) {
        for (OpenCall& call : seen.checks.messages.calls) {
          call.is_polling = true;
        }
      }};
  for (const Edit& doubt : doubts) {
    EXPECT_THAT(deadlocked_in(watch(job, 5, doubt)), IsEmpty());
  }
}

TEST(CollectiveRows, StayFewAndUsefulWhileCommunicatorsComeAndGo) {
  Names names;
  const SiteId site = names.add_site("MPI_Bcast", 0, {});
  CheckRecorder recorder;
  std::vector<Observation> node(2);
  for (std::uint64_t communicator = 1; communicator <= 10'000; ++communicator) {
    for (RankId rank = 0; rank < 2; ++rank) {
      node[rank].rank = rank;
      node[rank].world_size = 4;
      const int root = communicator == 10'000 ? rank : 0;
      node[rank].checks.collectives = {{communicator, 4, 1, 0, site, "MPI_Bcast", "", root, 8}};
    }
    recorder.add(node, names, to_nanos(1));
  }
  Profile profile;
  recorder.write_to(profile);
  EXPECT_LT(profile.check_evidence_size(), 1000);
  EXPECT_THAT(find_mistakes(profile),
              ElementsAre(testing::Field(&Finding::message, HasSubstr("disagree on the root"))));
}

TEST(Ledger, GivesBackWhatWasNotMatched) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 100; ++trial) {
    LedgerEvidence ledger;
    std::vector<LedgerEntry> unmatched;
    for (RankId sender = 0; sender < 500; ++sender) {
      LedgerEntry entry{sender, static_cast<RankId>(random() % 100'000), 3, 0, 1'000'000'007};
      add_to_ledger(ledger, entry);
      const std::int64_t lost = random() % 100 == 0 ? 1 + sender : 0;
      entry.surplus = lost - entry.surplus;
      add_to_ledger(ledger, entry);
      if (lost > 0) {
        entry.surplus = lost;
        unmatched.push_back(entry);
      }
    }
    const Leftovers leftovers = read_unreceived(ledger, {});
    EXPECT_THAT(leftovers.entries, testing::IsSubsetOf(unmatched));
    EXPECT_EQ(leftovers.has_more, leftovers.entries.size() < unmatched.size());
  }
}

TEST(Ledger, JudgesACommunicatorOnlyIfAllMembersHoldIt) {
  const LedgerEntry sent{.sender = 0, .receiver = 1, .communicator = 9, .surplus = 4};
  LedgerEvidence messages;
  LedgerEvidence holders;
  add_to_ledger(messages, sent);
  add_to_ledger(holders, holder_entry(9, 2));
  EXPECT_THAT(read_unreceived(messages, holders).entries, IsEmpty());
  add_to_ledger(holders, holder_entry(9, 2));
  EXPECT_THAT(read_unreceived(messages, holders).entries, ElementsAre(sent));
}

using Targets = std::function<RankSet(RankId)>;

std::vector<std::string> patterns_of(
    RankId size, const Targets& targets_of,
    const std::function<int(RankId)>& node_of = [](RankId) { return 0; }) {
  Profile profile;
  profile.mutable_totals()->set_world_size(size);
  for (RankId index = 0; index < size; ++index) {
    Rank& rank = *profile.add_ranks();
    rank.set_rank(index);
    rank.set_host("n" + std::to_string(node_of(index)));
    for (const RankId target : targets_of(index)) {
      Partner& partner = *rank.add_sent_to();
      partner.set_rank(target);
      partner.set_messages(100);
      partner.set_bytes(1e6);
    }
  }
  std::vector<std::string> messages;
  for (const Finding& finding : find_patterns(profile)) {
    messages.push_back(finding.message);
  }
  return messages;
}

RankSet ring_of_16(RankId rank) {
  return {(rank + 1) % 16};
}

RankSet all_16(RankId /*rank*/) {
  return {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
}

RankSet torus_of_5_by_6(RankId rank) {
  const RankId row = rank / 6 * 6;
  return {row + (rank + 1) % 6, row + (rank + 5) % 6, (rank + 6) % 30, (rank + 24) % 30};
}

TEST(Patterns, EachShapeIsNamed) {
  const auto is = [](const std::string& name) {
    return ElementsAre(testing::EndsWith(name + "."));
  };
  EXPECT_THAT(patterns_of(16, ring_of_16), is("a ring"));
  EXPECT_THAT(patterns_of(16, all_16), is("all-to-all"));
  EXPECT_THAT(patterns_of(30, torus_of_5_by_6), is("a 2-D halo of 5 x 6 ranks"));
  EXPECT_THAT(patterns_of(60,
                          [](RankId rank) {
                            return RankSet{rank % 5 < 4 ? rank + 1 : rank,
                                           rank % 20 < 15 ? rank + 5 : rank,
                                           rank < 40 ? rank + 20 : rank};
                          }),
              is("a 3-D halo of 3 x 4 x 5 ranks"));
  EXPECT_THAT(patterns_of(15, [](RankId rank) { return RankSet{(rank - 1) / 2}; }),
              is("a binary tree"));
  EXPECT_THAT(patterns_of(16, [](RankId rank) { return RankSet{rank & (rank - 1)}; }),
              is("a binomial tree"));
  EXPECT_THAT(patterns_of(16,
                          [](RankId rank) {
                            return RankSet{rank ^ 1, rank ^ 2, rank ^ 4, rank ^ 8};
                          }),
              is("a butterfly"));
  EXPECT_THAT(patterns_of(16, [](RankId) { return RankSet{3}; }),
              is("a master, rank 3, and its workers"));
}

TEST(Patterns, NamesTheRankThatBreaksTheShape) {
  const Targets targets = [](RankId rank) {
    RankSet ranks = torus_of_5_by_6(rank);
    ranks.push_back(rank == 8 ? 22 : rank);
    return ranks;
  };
  EXPECT_THAT(patterns_of(30, targets), ElementsAre(HasSubstr("5 x 6 ranks, broken by rank 8.")));
}

TEST(Patterns, RandomTrafficHasNoShape) {
  std::mt19937 random(3);
  const auto any_rank = [&] { return static_cast<RankId>(random() % 64); };
  EXPECT_THAT(patterns_of(64, [&](RankId) { return RankSet{any_rank(), any_rank()}; }), IsEmpty());
}

TEST(Patterns, PlacementIsFlaggedOnlyIfAnotherWouldDoBetter) {
  const auto dealt = [](RankId rank) { return rank % 4; };
  const auto in_blocks = [](RankId rank) { return rank / 4; };
  const auto off_node = Contains(HasSubstr("leave their node"));
  EXPECT_THAT(patterns_of(16, ring_of_16, dealt),
              Contains(testing::ContainsRegex("^100% .* placed together, 25% would")));
  EXPECT_THAT(patterns_of(16, ring_of_16, in_blocks), Not(off_node));
  EXPECT_THAT(patterns_of(16, all_16, dealt), Not(off_node));
}

}  // namespace
}  // namespace laggard
