#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "agent/segments/places.hpp"
#include "agent/segments/segment_view.hpp"
#include "reducer/model/observation.hpp"

namespace laggard {

/// Reads the calls that spanned a tick, the finished ones and those in progress.
class CallReader {
 public:
  CallReader(segment::Segment& shared, Places& places) : shared_(shared), places_(places) {}

  /// Calls in progress at `now` never end if the process has gone.
  void read(const segment::Schedule& schedule, Cycles now, bool has_gone, Observation& into);

 private:
  struct ThreadHistory {
    // A run of polls that the reader took to have ended can turn up in the log after all.
    Nanos finished_at = 0;
    Tick finished_tick = 0;
    // A call that is reported again must start as it did, though the clock has been adjusted.
    Cycles open_enter = 0;
    Nanos open_enter_ns = 0;
    Tick open_first_tick = 0;
    std::optional<std::size_t> latest_call;     ///< in this observation
    std::vector<std::size_t> polls_for_anyone;  ///< the same, since the last receive
  };

  void read_log(Observation& into);
  void add_logged(const segment::CallRecord& record, Observation& into);
  void add_next_receive(const segment::CallRecord& record, Observation& into);
  void add_call(TickedCall call, Cycles enter, std::span<const segment::Operation> operations,
                Observation& into);
  [[nodiscard]] TickedCall::Needs add_needs(const segment::Operation& operation,
                                            std::uint32_t world_size,
                                            std::vector<Need>& needs) const;

  segment::Segment& shared_;
  Places& places_;
  std::uint64_t call_position_ = 0;
  std::uint64_t operation_position_ = 0;
  std::vector<segment::Operation> operations_;
  std::vector<ThreadHistory> threads_;
};

}  // namespace laggard
