#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "reducer/analysis/analysis.hpp"

namespace laggard {

enum class TextLength : std::uint8_t { kOneScreen, kFull };

/// The summary, which starts with the verdict.
std::string to_text(const Analysis& analysis, TextLength length = TextLength::kOneScreen);

// The parts that the live view shares with it.
std::string verdict_text(const Analysis& analysis, std::size_t width);
std::string job_text(const Analysis& analysis, std::size_t width);
std::string stacks_text(const Analysis& analysis, std::size_t groups, std::size_t width);
std::string notices_text(const Analysis& analysis, std::size_t width);

}  // namespace laggard
