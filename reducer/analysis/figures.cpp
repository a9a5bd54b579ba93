#include "reducer/analysis/figures.hpp"

#include <array>
#include <cmath>
#include <string_view>

#include "reducer/findings/phrases.hpp"
#include "reducer/model/spread.hpp"

namespace laggard {
namespace {

using EventNames = std::array<std::string_view, 3>;
constexpr EventNames kInstructionEvents{"PAPI_TOT_INS", "perf::INSTRUCTIONS",
                                        "perf::PERF_COUNT_HW_INSTRUCTIONS"};
constexpr EventNames kCycleEvents{"PAPI_TOT_CYC", "perf::CYCLES", "perf::PERF_COUNT_HW_CPU_CYCLES"};

std::optional<std::size_t> position_of(std::span<const std::string> names,
                                       const EventNames& event) {
  const auto found = std::ranges::find_first_of(names, event);
  return found == names.end() ? std::nullopt : std::optional<std::size_t>(found - names.begin());
}

std::optional<double> value_at(const CounterValues& values, std::optional<std::size_t> position) {
  return position && *position < values.size() ? values[*position] : std::nullopt;
}

}  // namespace

double share_of(double part, double whole) {
  return whole > 0 ? part / whole : 0;
}

double seconds_between(Nanos from, Nanos to) {
  return to_seconds(
      static_cast<Nanos>(static_cast<std::uint64_t>(to) - static_cast<std::uint64_t>(from)));
}

double preempted_transfer(const TimeSplit& time) {
  return time.transfer_seconds * std::min(1.0, share_of(time.preempted_seconds, time.core_seconds));
}

Range range_of(const Spread& spread, std::uint32_t ranks) {
  if (spread.count() == 0) {
    return {};
  }
  return {.min = min_of(spread, ranks),
          .mean = mean_of(spread, ranks),
          .max = spread.max(),
          .deviation = deviation_of(spread, ranks),
          .sum = spread.sum(),
          .min_rank = spread.count() < ranks ? kNoRank : static_cast<RankId>(spread.min_rank()),
          .max_rank = static_cast<RankId>(spread.max_rank())};
}

WaitSeconds wait_seconds_of(const Waits& waits) {
  WaitSeconds seconds{.error = std::sqrt(std::max(0.0, waits.variance())),
                      .wrong_order = waits.wrong_order_seconds(),
                      .unattributed = waits.unattributed_seconds()};
  for (int kind = 0; kind < std::min(waits.seconds_size(), WaitKind_ARRAYSIZE); ++kind) {
    set_wait(seconds, static_cast<WaitKind>(kind), waits.seconds(kind));
  }
  return seconds;
}

void set_wait(WaitSeconds& waits, WaitKind kind, double seconds) {
  waits.total = waits.total - waits.by_kind[kind] + seconds;
  waits.by_kind[kind] = seconds;
}

CounterValues counters_of(const google::protobuf::RepeatedField<double>& values,
                          const Profile& profile) {
  const auto& ranks = profile.totals().counter_ranks();
  CounterValues counters(profile.job().counters_size());
  for (int at = 0; at < std::min({profile.job().counters_size(), values.size(), ranks.size()});
       ++at) {
    if (ranks[at] > 0 && !std::isnan(values[at])) {
      counters[at] = values[at];
    }
  }
  return counters;
}

std::vector<std::string> frames_of(const ProfileIndex& index, PathId path) {
  std::vector<std::string> frames;
  for (const FunctionId function : index.stack_of(path)) {
    frames.push_back(index.function_name(function));
  }
  std::ranges::reverse(frames);
  return frames;
}

std::string format_stack(const std::vector<std::string>& frames) {
  constexpr std::size_t kFramesShown = 6;
  std::string text;
  for (const std::string& frame : first_of(frames, kFramesShown)) {
    text += (text.empty() ? "" : " < ") + short_name(frame);
    if (frame == "main") {
      break;
    }
  }
  return text;
}

std::vector<std::optional<double>> narrow_strip(std::span<const std::optional<double>> strip,
                                                std::size_t width) {
  std::vector<std::optional<double>> cells(std::min(width, strip.size()));
  for (std::size_t cell = 0; cell < cells.size(); ++cell) {
    double sum = 0;
    int known = 0;
    for (std::size_t at = cell * strip.size() / cells.size();
         at < (cell + 1) * strip.size() / cells.size(); ++at) {
      sum += strip[at].value_or(0);
      known += strip[at] ? 1 : 0;
    }
    if (known > 0) {
      cells[cell] = sum / known;
    }
  }
  return cells;
}

std::optional<std::size_t> instruction_counter(std::span<const std::string> names) {
  return position_of(names, kInstructionEvents);
}

std::optional<std::size_t> cycle_counter(std::span<const std::string> names) {
  return position_of(names, kCycleEvents);
}

std::optional<double> instructions_in(const CounterValues& values,
                                      std::span<const std::string> names) {
  return value_at(values, instruction_counter(names));
}

std::optional<double> ipc_of(const CounterValues& values, std::span<const std::string> names) {
  const std::optional<double> instructions = instructions_in(values, names);
  const std::optional<double> cycles = value_at(values, cycle_counter(names));
  if (instructions && cycles && *cycles > 0) {
    return *instructions / *cycles;
  }
  return std::nullopt;
}

}  // namespace laggard
