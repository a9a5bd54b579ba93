#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "reducer/analysis/analysis.hpp"
#include "reducer/findings/profile_index.hpp"

// Small conversions that the parts of the analysis, and its views, share.
namespace laggard {

/// An estimate counts only if it exceeds this many standard errors.
inline constexpr double kErrorsBeyondNoise = 3;

/// A loss counts only if it is at least this share of the core time.
inline constexpr double kRealShare = 0.02;

/// In a shorter run, start-up and single time slices dominate, so only named causes are costs.
inline constexpr double kShortestJudgedSeconds = 0.5;

/// 0 where the whole is.
double share_of(double part, double whole);

/// Defined for any pair of instants.
double seconds_between(Nanos from, Nanos to);

/// The part of the transfer time in which, at the job's mean rate, ranks were kept from a CPU.
double preempted_transfer(const TimeSplit& time);

Range range_of(const Spread& spread, std::uint32_t ranks);
WaitSeconds wait_seconds_of(const Waits& waits);
void set_wait(WaitSeconds& waits, WaitKind kind, double seconds);

/// Leaves out what ran on no rank, or is NaN.
CounterValues counters_of(const google::protobuf::RepeatedField<double>& values,
                          const Profile& profile);

/// Where these events are in a list of counters' names, if they are.
std::optional<std::size_t> instruction_counter(std::span<const std::string> names);
std::optional<std::size_t> cycle_counter(std::span<const std::string> names);

std::optional<double> instructions_in(const CounterValues& values,
                                      std::span<const std::string> names);
std::optional<double> ipc_of(const CounterValues& values, std::span<const std::string> names);

/// Innermost first.
std::vector<std::string> frames_of(const ProfileIndex& index, PathId path);

/// "usleep < write_output < main", cut after a few frames.
std::string format_stack(const std::vector<std::string>& frames);

/// Averages neighbours until there are at most `width` cells.
std::vector<std::optional<double>> narrow_strip(std::span<const std::optional<double>> strip,
                                                std::size_t width);

template <typename Row>
std::span<const Row> first_of(const std::vector<Row>& rows, std::size_t count) {
  return std::span(rows).first(std::min(rows.size(), count));
}

/// Keeps equals in order, and is safe when a key is NaN.
template <typename Row, typename Key>
void sort_largest_first(std::vector<Row>& rows, Key key) {
  std::ranges::stable_sort(rows, std::greater{}, key);
}

}  // namespace laggard
