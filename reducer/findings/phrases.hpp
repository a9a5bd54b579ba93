#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "reducer/findings/finding.hpp"
#include "reducer/model/profile.pb.h"

// How figures and names read in sentences and tables.
namespace laggard {

/// "310 ms", "9.2 s", "12.5 min", "3.1 h"
std::string format_seconds(double seconds);

/// "32%" for 0.32; "0.4%" below one in ten.
std::string format_percent(double share);

/// "512 B", "3.4 MB"
std::string format_bytes(double bytes);

/// "950", "20.0k", "1.2M"
std::string format_count(double count);

/// "1 rank", "8 ranks"
std::string count_of(std::uint64_t count, std::string_view noun);

/// "Pair::compute" for "void md::Pair<3>::compute(int, int) const".
std::string short_name(std::string_view function);

/// "late_sender", for JSON and labels.
std::string_view key_of(WaitKind kind);
std::string key_of(Job::State state);
std::string key_of(Rank::State state);
std::string_view key_of(Severity severity);

/// "late sender"
std::string_view words_of(WaitKind kind);

}  // namespace laggard
