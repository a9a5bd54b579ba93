#pragma once

// A profile as Cube sees one: amounts of metrics on the nodes of a call tree.

#include <cstddef>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "exporters/call_tree/call_tree.hpp"

namespace laggard::cube {

struct Metric {
  std::string key;
  std::string name;
  std::string unit;
  std::string description;
  std::optional<std::size_t> parent{};  ///< which comes earlier, and includes this one's amounts
};

/// What says how an amount divides between the ranks.
struct Split {
  enum class By : std::uint8_t {
    kEvenly,
    kFunction,
    kRuntime,
    kWaitKind,
    kUnattributed,
    kTransfer,
    kCulprits
  };
  By by = By::kEvenly;
  FunctionId function = 0;
  WaitKind kind = LATE_SENDER;
  const Cause* cause = nullptr;
};

/// Summed over ranks.
struct Amount {
  std::size_t metric = 0;
  std::size_t node = 0;
  double value = 0;
  Split split;
};

struct Severities {
  CallTree tree;
  std::vector<Metric> metrics{};
  std::vector<Amount> amounts{};
  /// The names of the tree's MPI calls that no sampled stack holds.
  std::unordered_map<FunctionId, std::string> call_names{};
};

Severities severities_of(const ProfileIndex& index, const Analysis& analysis);

}  // namespace laggard::cube
