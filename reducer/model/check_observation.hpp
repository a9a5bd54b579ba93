#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "reducer/model/ids.hpp"

namespace laggard {

inline constexpr RankId kAnySource = -2;
inline constexpr std::int32_t kAnyTag = -1;

/// Something that a rank has posted and that has not completed.
struct OpenOperation {
  /// `other` is whatever counters cannot judge: one-sided, file, neighbourhood, partitioned and
  /// persistent collective operations, matched receives, and requests that are not in the table.
  enum class Kind : std::uint8_t { other, send, receive, probe, collective };
  Kind kind = Kind::other;
  std::uint64_t communicator = 0;
  RankId partner = kNoRank;  ///< in MPI_COMM_WORLD, or kAnySource
  std::int32_t tag = kAnyTag;
  std::uint64_t number = 0;  ///< of a collective, as in CommunicatorState::collectives
  SiteId site = 0;           ///< where it was posted
};

struct OpenCall {
  SiteId site = 0;
  bool ends_with_any = false;  ///< MPI_Waitany and MPI_Waitsome; all others need every operation
  bool is_polling = false;     ///< a run of failed tests or probes
  std::vector<OpenOperation> awaited;
};

/// Messages between this rank and one partner, with the tags that share a lane.
struct Traffic {
  std::uint64_t communicator = 0;
  RankId partner = kNoRank;
  std::uint32_t lane = 0;
  std::uint64_t sent = 0;  ///< posted, so never fewer than the partner can receive
  /// Receives that the program has seen complete, wildcards included. Pending ones do not count.
  std::uint64_t received = 0;
};

struct CommunicatorState {
  std::uint64_t id = 0;
  std::uint32_t members = 0;      ///< of both groups, for an intercommunicator
  std::uint64_t collectives = 0;  ///< posted
  bool is_world = false;
};

/// Where a rank's communication stands.
struct MessageState {
  std::vector<OpenCall> calls;          ///< one for each thread that is in MPI or polling
  std::vector<OpenOperation> requests;  ///< active ones, awaited or not
  std::vector<Traffic> traffic;         ///< freed communicators' may be left out
  std::vector<CommunicatorState> communicators;
  std::vector<SiteId> last_calls;  ///< oldest first
  std::uint32_t lanes = 1;         ///< a tag's lane is the tag modulo this
  /// False once anything above may be wrong or missing: a full table, a cancel, an active request
  /// that was freed, a failed call, threads that raced on a counter, a partner outside the world.
  bool is_exact = false;
};

/// A fault that a rank found in itself.
struct LocalMistake {
  int kind = 0;  ///< a Mistake::Kind
  SiteId site = 0;
  std::string detail;
  std::uint64_t count = 0;
};

struct SeenCollective {
  std::uint64_t communicator = 0;
  std::uint32_t members = 0;
  std::uint64_t number = 0;
  std::uint64_t history = 0;  ///< a hash of all earlier ones on the communicator
  SiteId site = 0;
  std::string call;
  std::string operation;   ///< empty without one
  std::int32_t root = -1;  ///< in the communicator
  std::uint64_t bytes = 0;
  std::string element{};  ///< empty if unknown, or if it may match any type
};

struct SeenType {
  std::uint64_t communicator = 0;
  RankId partner = kNoRank;
  std::int32_t tag = 0;
  bool is_send = false;
  SiteId site = 0;
  std::string element;  ///< empty if it may match any type
};

/// One of a rank's first posts, or a wait for one of them.
struct SeenStep {
  int kind = 0;  ///< an OrderEvidence::Step::Kind
  std::uint64_t communicator = 0;
  std::int32_t partner = 0;  ///< for a wait, the index of the post's step
  std::int32_t tag = 0;
  SiteId site = 0;
};

/// What a rank tells about hangs and mistakes.
struct CheckObservation {
  /// Changes whenever a call begins or ends, but for tests and probes that find nothing.
  std::uint64_t progress = 0;
  /// Filled only if `progress` is as it was at the previous reading, or the rank is not running.
  MessageState messages;

  bool has_thread_that_may_call = true;     ///< beside those in `messages.calls`
  std::vector<LocalMistake> mistakes;       ///< cumulative
  std::vector<SeenCollective> collectives;  ///< new since the previous observation
  std::vector<SeenType> types;              ///< likewise
  std::vector<SeenStep> steps;              ///< likewise
};

}  // namespace laggard
