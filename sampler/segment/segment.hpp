#pragma once

// The memory that a rank shares with its node's agent. All zeros is its initial state. The first
// entry of each table is a placeholder, so index 0 can mean "none".

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "sampler/checks/board.hpp"
#include "sampler/segment/clock.hpp"
#include "sampler/segment/marks.hpp"
#include "sampler/segment/operation.hpp"
#include "sampler/segment/request_table.hpp"
#include "sampler/segment/schedule.hpp"
#include "sampler/segment/shared.hpp"
#include "sampler/segment/thread_slot.hpp"
#include "sampler/stacks/stack_area.hpp"

namespace laggard::segment {

inline constexpr std::size_t kMaxThreads = 256;
/// The last slot takes the counts and bytes of all threads that found no other.
inline constexpr std::size_t kFoldedThread = kMaxThreads - 1;
inline constexpr std::size_t kMaxChannels = 16384;
inline constexpr std::size_t kMaxCommunicators = 2048;
inline constexpr std::size_t kMaxPartners = 4096;
inline constexpr std::size_t kMaxRegions = 256;
inline constexpr std::size_t kMaxNeighbours = 32;
/// Tags that are equal modulo this share a channel. It is prime, as tags often step by 2^n or 10^n.
inline constexpr std::uint32_t kTagLanes = 31;
inline constexpr Cycles kForever = ~Cycles{0};

inline std::string name_prefix(std::string_view run_id) {
  return "laggard-" + std::string(run_id) + "-";
}

enum class Life : std::uint32_t { starting, running, finalized, exited, aborted };
enum class Custody : std::uint32_t { open, agent, rank };

enum class Trouble : std::uint8_t {
  too_many_sites,
  too_many_threads,
  too_many_channels,
  too_many_communicators,
  too_many_partners,
  too_many_requests,
  too_many_regions,
  too_many_locks,
  unknown_communicators,
  inexact_numbers,  ///< a cancel, a failed call or a race; it has no notice of its own
};

struct Instant {
  Cycles cycles;
  std::int64_t unix_ns;
};

struct Header {
  std::uint64_t magic;  ///< written last
  Life life;
  Custody custody;  ///< who reads the totals and removes the segment
  std::int32_t rank;
  std::uint32_t world_size;
  std::int32_t end_code;
  std::uint32_t troubles;  ///< a bit for each Trouble
  Instant created;
  Instant saved;
  Cycles start;
  Cycles end;            ///< set before `life` moves past running
  Cycles paused_cycles;  ///< in pauses that have ended
  Cycles paused_since;   ///< 0 unless paused
  std::uint32_t finalize_site;
  std::uint32_t current_region;
  std::uint32_t region_version;  ///< odd while the regions change
  std::uint32_t communicators_with_wildcards;

  // How much of each table has ever been used.
  std::uint32_t thread_count;
  std::uint32_t site_count;
  std::uint32_t channel_count;
  std::uint32_t communicator_count;
  std::uint32_t partner_count;
  std::uint32_t region_count;

  std::array<char, 64> library;
  std::array<char, 72> host;           ///< only in saved totals
  std::array<char, 256> region_fault;  ///< the first, as a notice

  // The agent writes these.
  alignas(64) PublishedSchedule schedule;
  double load_balance;  ///< 0 until it is known
};

struct Site {
  std::uint64_t return_address;  ///< 0 for all the places that did not fit, or are unknown
  std::uint16_t family;          ///< the same for a call and its large-count form
  std::array<char, 38> call;
};

/// Numbers the posts of one kind with one peer, or the collectives, on a communicator.
struct alignas(64) Channel {
  Operation latest;  ///< the pattern for the next one, and the counter
  std::uint64_t id;  ///< 0 while free, or if it is not numbered
  Cycles due;        ///< the first post from then on is logged

  // The rank's own hash table.
  std::uint64_t handle;
  std::uint32_t route;
  std::uint16_t next_in_bucket;
  std::uint16_t partner_index;
};
static_assert(sizeof(Channel) == 64);

/// A group with collectives of its own: a communicator, a window or a persistent collective.
struct alignas(64) Communicator {
  std::uint64_t id;  ///< the same on all members; 0 if they could not agree on one
  std::uint64_t handle;
  std::uint32_t members;  ///< of both groups, for an intercommunicator
  std::uint32_t position;
  std::int32_t rank;
  std::int32_t local_size;
  std::int32_t peers;            ///< how many ranks a destination can name
  std::uint32_t wildcard_lanes;  ///< a bit for each lane that a pending wildcard may receive from
  std::uint16_t index;
  std::uint16_t channel;  ///< of its collectives; 0 while free
  std::uint8_t is_world;
  std::uint8_t has_world_ranks;
  std::uint8_t is_inter;
  std::uint8_t is_window;
  std::uint8_t knows_neighbours;
  std::int32_t out_degree;
  std::uint32_t neighbour_count;
  std::array<std::int32_t, kMaxNeighbours> neighbours;  ///< those it receives from, in the world
};
// With an even number of cache lines, the first lines of all entries would compete for few sets.
static_assert(sizeof(Communicator) / 64 % 2 == 1);

/// Entry 0 takes the partners that did not fit.
struct Partner {
  std::uint64_t messages;
  std::uint64_t bytes;
  std::uint64_t gets;
  std::uint64_t got_bytes;
  std::int32_t rank;
};

/// What a region is charged with: the time that was not paused, and all threads' time in MPI.
struct RegionClock {
  Cycles elapsed;
  Cycles in_mpi;
};

struct Region {
  std::array<char, 64> name;
  std::uint64_t visits;
  RegionClock total;     ///< of visits that have ended
  RegionClock at_entry;  ///< of the open visit
  std::uint16_t parent;  ///< an earlier entry
  std::uint8_t is_open;
  std::uint8_t is_spoilt;
};

struct PostRecord {
  std::uint64_t channel;
  std::uint64_t number;
  std::int64_t time_ns;
  std::uint32_t ticks_ahead;  ///< from the time's slot to the next tick
  std::int32_t tag;
};

struct CallRecord {
  enum class Kind : std::uint8_t {
    finished,
    gave_up,
    next_receive,  ///< no call, but one operation for the thread's previous record
  };
  Cycles enter;
  std::int64_t enter_ns;
  std::int64_t exit_ns;
  std::uint64_t first_tick;
  std::uint32_t tick_span;
  std::uint32_t operation_count;  ///< they are the next ones in their own ring
  std::uint16_t thread;
  std::uint16_t site;
  std::uint16_t region;
  Kind kind;
  std::uint8_t is_incomplete;
};

/// The last word of a channel whose communicator was freed.
struct ClosedChannel {
  std::uint64_t id;
  std::uint64_t number;
  std::uint32_t members;  ///< 0 unless it is a collective channel
  std::uint32_t position : 31;
  std::uint32_t is_doubtful : 1;
};

inline constexpr std::size_t kLoggedOperations = 24576;

struct Segment {
  Header header;
  std::array<Site, kMaxSites> sites;
  std::array<Partner, kMaxPartners> partners;
  std::array<Region, kMaxRegions> regions;
  std::array<Communicator, kMaxCommunicators> communicators;
  std::array<Channel, kMaxChannels> channels;
  std::array<Cycles, kMaxChannels> doubtful_until;
  RequestTable requests;
  Ring<PostRecord, 32768> posts;
  Ring<CallRecord, 8192> calls;
  Ring<Operation, kLoggedOperations> operations;
  Ring<ClosedChannel, 4096> closed_channels;
  Marks marks;
  checks::Board board;

  // From `stacks.threads` on the file is a hole, and each thread reserves its own parts.
  stacks::StackArea stacks;
  std::array<ThreadSlot, kMaxThreads> threads;
};

/// An agent from another build leaves the segment alone.
inline constexpr std::uint64_t kMagic = 0x4c61676701000000U + sizeof(Segment);

/// A rank that no agent served saves a series of these, each followed by its part of the segment.
/// An empty one ends the series.
struct SavedPart {
  std::uint64_t offset;
  std::uint64_t bytes;
};
inline constexpr const char* kSavedTotalsExtension = ".totals";

}  // namespace laggard::segment
