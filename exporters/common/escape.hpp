#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// Symbols, job names and paths can hold any bytes. These keep them text.
namespace laggard {

/// Replaces each byte that is no part of valid UTF-8 with U+FFFD.
std::string repair_utf8(std::string_view text);

/// One line that is safe on a terminal: control characters, marks that reorder text and invalid
/// bytes are spelled out, as in "\x1b".
std::string printable(std::string_view text);

/// The characters in valid UTF-8.
std::size_t width_of(std::string_view text);

/// Cuts valid UTF-8 to `width` characters, of which the last are then "...".
std::string clip(std::string_view text, std::size_t width);

}  // namespace laggard
