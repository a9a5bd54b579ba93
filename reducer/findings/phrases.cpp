#include "reducer/findings/phrases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <span>

namespace laggard {
namespace {

struct WaitName {
  std::string_view key;
  std::string_view words;
};

constexpr std::array<WaitName, WaitKind_ARRAYSIZE> kWaitNames{{
    {"late_sender", "late sender"},
    {"late_receiver", "late receiver"},
    {"wait_at_barrier", "wait at barrier"},
    {"wait_at_nxn", "wait at NxN"},
    {"late_broadcast", "late broadcast"},
    {"early_reduce", "early reduce"},
    {"early_scan", "early scan"},
    {"wait_at_finalize", "wait at finalize"},
    {"wait_at_fence", "wait at fence"},
    {"wait_at_window", "wait at window creation or release"},
    {"late_post", "late post"},
    {"early_wait", "early wait"},
    {"lock_contention", "lock contention"},
    {"wait_for_progress", "wait for progress"},
    {"wait_for_value", "wait for a value"},
}};
static_assert(!kWaitNames.back().key.empty(), "Every kind of wait needs a name");

WaitName wait_name(WaitKind kind) {
  return WaitKind_IsValid(kind) ? kWaitNames[kind] : WaitName{"unknown", "unknown wait"};
}

std::string key_of_name(std::string name) {
  std::ranges::transform(name, name.begin(),
                         [](unsigned char letter) { return std::tolower(letter); });
  return name.empty() ? "unknown" : name;
}

std::string in_thousands(double value, std::span<const std::string_view> units) {
  std::size_t unit = 0;
  for (; value >= 999.95 && unit + 1 < units.size(); ++unit) {
    value /= 1000;
  }
  return fmt::format("{:.{}f}{}", value, unit == 0 ? 0 : 1, units[unit]);
}

// Leaves out template arguments and parameters. Empty if the brackets do not match.
std::string without_arguments(std::string_view function) {
  std::string plain;
  int depth = 0;
  for (const char letter : function) {
    if (letter == '<' || letter == '(') {
      ++depth;
    } else if (letter == '>' || letter == ')') {
      --depth;
    } else if (depth == 0) {
      plain += letter;
    }
  }
  return depth == 0 ? plain : "";
}

void erase_each(std::string& text, std::string_view part) {
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at)) {
    text.erase(at, part.size());
  }
}

}  // namespace

std::string format_seconds(double seconds) {
  const double size = std::abs(seconds);
  if (size == 0) {
    return "0 s";
  }
  if (size < 0.9995e-3) {
    return fmt::format("{:.{}f} us", seconds * 1e6, size < 1e-5 ? 1 : 0);
  }
  if (size < 0.9995) {
    return fmt::format("{:.{}f} ms", seconds * 1e3, size < 1e-2 ? 1 : 0);
  }
  if (size < 600) {
    return fmt::format("{:.{}f} s", seconds, size < 99.95 ? 1 : 0);
  }
  return size < 7200 ? fmt::format("{:.1f} min", seconds / 60)
                     : fmt::format("{:.1f} h", seconds / 3600);
}

std::string format_percent(double share) {
  return fmt::format("{:.{}f}%", share * 100, share != 0 && std::abs(share) < 0.0995 ? 1 : 0);
}

std::string format_bytes(double bytes) {
  constexpr std::array<std::string_view, 6> kUnits{" B", " kB", " MB", " GB", " TB", " PB"};
  return in_thousands(bytes, kUnits);
}

std::string format_count(double count) {
  constexpr std::array<std::string_view, 5> kUnits{"", "k", "M", "G", "T"};
  return in_thousands(count, kUnits);
}

std::string count_of(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string short_name(std::string_view function) {
  const std::size_t parameters_end = function.rfind(')');
  const bool is_cplusplus =
      parameters_end != std::string_view::npos || function.find("::") != std::string_view::npos;
  if (!is_cplusplus || function.starts_with("operator")) {
    return std::string(function);
  }
  std::string name(function);
  if (name.find("::", parameters_end) == std::string::npos) {
    name = name.substr(0, std::min(parameters_end, name.size() - 1) + 1);  // " const", " [clone]"
  }
  erase_each(name, "(anonymous namespace)::");
  // An operator's brackets are part of its name.
  constexpr std::string_view kOperator = "::operator";
  const std::size_t at = std::min(name.rfind(kOperator), name.size());
  const std::string symbol = name.substr(at, name.find('(', at + kOperator.size() + 1) - at);
  name = without_arguments(name.substr(0, at));
  erase_each(name, " const");
  name.erase(0, name.rfind(' ') + 1);  // the return type
  if (name.empty()) {
    return std::string(function);
  }
  const bool is_lambda = name.ends_with('}');
  name += is_lambda ? "" : symbol;
  const std::size_t last = name.rfind("::");
  const bool is_scoped = last != std::string::npos && last > 0;
  const std::size_t outer = is_scoped ? name.rfind("::", last - 1) : std::string::npos;
  return outer == std::string::npos ? name : name.substr(outer + 2);
}

std::string_view key_of(WaitKind kind) {
  return wait_name(kind).key;
}

std::string key_of(Job::State state) {
  return key_of_name(Job::State_Name(state));
}

std::string key_of(Rank::State state) {
  return key_of_name(Rank::State_Name(state));
}

std::string_view key_of(Severity severity) {
  constexpr std::array<std::string_view, 3> kKeys{"error", "cost", "note"};
  return kKeys.at(static_cast<std::size_t>(severity));
}

std::string_view words_of(WaitKind kind) {
  return wait_name(kind).words;
}

}  // namespace laggard
