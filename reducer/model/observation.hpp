#pragma once

// What an agent reads from one rank: the reducer's only input.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "reducer/model/check_observation.hpp"
#include "reducer/model/common.pb.h"
#include "reducer/model/ids.hpp"
#include "reducer/model/names.hpp"
#include "reducer/model/thread_observation.hpp"

namespace laggard {

inline constexpr std::size_t kMaxCounters = 6;
inline constexpr std::size_t kSizeBuckets = 40;

/// Something another rank must post before a call can finish.
struct Need {
  enum class From : std::uint8_t {
    partner,        ///< `partner` alone: a message, or a neighbour in a collective
    root,           ///< `partner`, whom all members await, so the tree carries the question
    all_members,    ///< every member of the collective channel
    lower_members,  ///< every member of lower rank in it
    // These have no counter: the other ranks' marks tell.
    any_holder,        ///< whoever holds the lock `channel` at `partner`
    exclusive_holder,  ///< the same, unless the lock is shared
    target,            ///< `partner`, who may have to call MPI for a one-sided operation to end
    writer,            ///< whoever changes this rank's variable `channel`
  };
  /// The counter on the *other* rank: for a receive, the sender's count of sends on the channel.
  ChannelId channel = 0;
  /// Satisfied once that counter reaches this; posts count from 1.
  std::uint64_t number = 0;
  RankId partner = kNoRank;
  /// Tags may share a channel. If both this and the post's are at least 0, they must agree.
  std::int32_t tag = -1;
  WaitKind kind = LATE_SENDER;
  From from = From::partner;
};

/// A call, or a run of polls with no work between them, that spanned at least one tick.
struct TickedCall {
  enum class Needs : std::uint8_t {
    known,    ///< the list is complete; empty if the call waits for no one
    open,     ///< in progress, and only its end will tell: a wildcard, MPI_Waitany
    doubtful  ///< the numbers cannot be trusted, so its time is unattributed
  };
  std::uint32_t thread = 0;
  SiteId site = 0;
  RegionId region = 0;
  Nanos enter = 0;
  Nanos exit = kNever;           ///< kNever while in progress; the call is then reported again
  Tick first_tick = 0;           ///< it spanned the ticks in [first_tick, end_tick)
  Tick end_tick = 0;             ///< ignored while in progress
  std::uint32_t first_need = 0;  ///< its part of Observation::needs
  std::uint32_t need_count = 0;
  Needs needs = Needs::known;
  bool gave_up = false;  ///< a run of polls that ended before its needs were met
  /// The receive that the thread completed next, which shows wrong order; number 0 if unknown.
  Need next_receive;
};

/// The first post on a channel after a tick. It and all later posts up to the channel's next
/// record lie in [time, next_tick).
struct Post {
  ChannelId channel = 0;
  std::uint64_t number = 0;
  Nanos time = 0;
  Tick next_tick = 0;
  std::int32_t tag = -1;
};

/// A channel's current number. Every Post up to it is in this observation or an earlier one.
struct ChannelCount {
  ChannelId channel = 0;
  std::uint64_t number = 0;
  bool doubtful = false;  ///< after a cancel or a race, or while a wildcard may yet claim a number
};

/// Something a rank did that may hold up or release a one-sided call of another.
struct Mark {
  enum class Kind : std::uint8_t {
    shared_hold,  ///< it spanned a tick; while it lasts, `to` is kNever and it comes again
    exclusive_hold,
    write,    ///< at `to`, and the first to this variable after a tick
    absence,  ///< outside MPI from a tick until `to`
  };
  Kind kind = Kind::absence;
  std::uint64_t key = 0;    ///< of the lock or the variable
  RankId target = kNoRank;  ///< where that lies; kNoRank for a hold on all of a window's members
  Nanos from = 0;
  Nanos to = 0;
};

/// The rank joined or left the group behind a collective channel.
struct Membership {
  ChannelId channel = 0;
  std::uint32_t size = 0;
  std::uint32_t position = 0;  ///< its rank in the group
  bool left = false;
};

struct Sample {
  Nanos time = 0;      ///< when it was taken
  Nanos duration = 0;  ///< the time before that which it stands for
  PathId path = 0;     ///< in MPI it ends at the call's caller, with the call as one more frame
  SiteId site = 0;     ///< the MPI call in progress, if any
  RegionId region = 0;
  LineIndex line = 0;        ///< in the path's owner
  std::uint32_t thread = 0;  ///< 0 is the main thread
  Activity activity = COMPUTING;
  std::array<float, kMaxCounters> counters{};  ///< since the thread's previous sample
};

struct SiteTotal {
  SiteId site = 0;  ///< several entries may name one site, and then add up
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  double seconds = 0;
  bool seconds_estimated = false;
};

struct PartnerTotal {
  RankId partner = kNoRank;  ///< several entries may name one partner
  std::uint64_t messages = 0;
  std::uint64_t bytes = 0;
};

struct RegionTotal {
  RegionId id = 0;
  std::string name;
  std::uint64_t visits = 0;
  double elapsed_seconds = 0;
  double mpi_seconds = 0;
  bool is_spoilt = false;
};

struct RankNotice {
  std::string text;
  std::uint64_t count = 0;
};

enum class RankState : std::uint8_t { running, finalized, exited, aborted, died };

struct Observation {
  RankId rank = kNoRank;
  std::uint32_t world_size = 0;
  std::string mpi_library;
  RankState state = RankState::running;  ///< finalized from the entry into MPI_Finalize on
  std::int32_t end_code = 0;

  // Cumulative, with calls in progress counted up to `end`.
  Nanos start = 0;                ///< the return from MPI_Init
  Nanos end = 0;                  ///< the entry into MPI_Finalize, the last sign of life, or now
  double paused_seconds = 0;      ///< of [start, end], and in no other figure
  double mpi_seconds = 0;         ///< the mean over `mpi_threads`, without MPI_Finalize
  std::uint32_t mpi_threads = 1;  ///< live threads that have communicated, at least 1
  double preempted_seconds = 0;
  std::array<bool, kMaxCounters> counter_runs{};
  std::vector<SiteTotal> sites;
  std::vector<PartnerTotal> partners;  ///< sent or put; may be refreshed only when detail is wanted
  std::vector<PartnerTotal> sources;   ///< read from with one-sided gets; refreshed likewise
  std::array<std::uint64_t, kSizeBuckets> message_sizes{};  ///< by std::bit_width of the bytes
  std::vector<RegionTotal> regions;
  std::vector<RankNotice> notices;
  CheckObservation checks;
  ThreadObservation threads;

  // New since the previous observation; each thread's entries are in order of time.
  std::vector<Sample> samples;
  std::vector<TickedCall> calls;
  std::vector<Need> needs;
  std::vector<Post> posts;
  std::vector<ChannelCount> counts;  ///< of every channel that may have changed
  std::vector<Membership> memberships;
  std::vector<Mark> marks;
  /// Calls or posts from this time until now may be missing, because a ring was full.
  Nanos lost_since = kNever;
  /// A table was full, so a channel with no count may still have had posts.
  bool has_uncounted_channels = false;

  void clear_news() {
    samples.clear();
    calls.clear();
    needs.clear();
    posts.clear();
    counts.clear();
    memberships.clear();
    marks.clear();
    lost_since = kNever;
  }
};

}  // namespace laggard
