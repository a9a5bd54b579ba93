#pragma once

#include <sys/types.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "reducer/model/observation.hpp"
#include "sampler/checks/board.hpp"

namespace laggard {

/// Reads one rank's board, which the rank may be writing, or may have scribbled on.
class BoardReader {
 public:
  struct Source {
    const checks::Board& board;
    pid_t pid = 0;
    bool is_at_rest = false;  ///< `messages` was filled in this reading
    RankState state = RankState::running;
    std::uint32_t mpi_threads = 1;
    std::function<std::string_view(std::uint32_t call)> name_call;  ///< must bear any number
    std::function<SiteId(std::string_view call, std::uint64_t caller)> name_site;
  };

  /// Fills all of `into` but `progress` and `messages`, which must be filled first.
  void read(const Source& source, CheckObservation& into);

 private:
  struct Cursor {
    std::uint64_t communicator = 0;
    std::uint64_t kept_up_to = 0;
    std::uint64_t latest_up_to = 0;
  };

  void read_mistakes(const Source& source, CheckObservation& into);
  bool has_come_to_a_halt(const Source& source, const MessageState& messages);
  void read_collectives(const Source& source, CheckObservation& into);
  void read_types(const Source& source, CheckObservation& into);
  void read_steps(const Source& source, CheckObservation& into);

  std::array<Cursor, std::tuple_size_v<decltype(checks::Board::logs)>> cursors_{};
  std::chrono::steady_clock::time_point last_unblocked_;
  std::optional<LocalMistake> overlap_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::string> elements_;  ///< of collectives
  std::uint32_t types_read_ = 0;
  std::uint32_t steps_read_ = 0;
};

}  // namespace laggard
