#include "exporters/common/escape.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/locale/utf.hpp>

namespace laggard {
namespace {

namespace utf = boost::locale::utf;

// Calls `visit` with each character and its bytes. A byte that starts none is visited by itself.
template <typename Visit>
void for_each_character(std::string_view text, const Visit& visit) {
  while (!text.empty()) {
    const auto* next = text.begin();
    const utf::code_point character = utf::utf_traits<char>::decode(next, text.end());
    const std::size_t size = utf::is_valid_codepoint(character) ? next - text.begin() : 1;
    visit(character, text.substr(0, size));
    text.remove_prefix(size);
  }
}

bool acts_on_terminal(utf::code_point character) {
  const bool is_control = character < 0x20 || (character >= 0x7f && character < 0xa0);
  const bool moves_text =
      (character >= 0x2028 && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069);
  return is_control || moves_text;
}

}  // namespace

std::string repair_utf8(std::string_view text) {
  std::string repaired;
  repaired.reserve(text.size());
  for_each_character(text, [&](utf::code_point character, std::string_view bytes) {
    repaired += utf::is_valid_codepoint(character) ? bytes : "\uFFFD";
  });
  return repaired;
}

std::string printable(std::string_view text) {
  std::string safe;
  safe.reserve(text.size());
  for_each_character(text, [&](utf::code_point character, std::string_view bytes) {
    if (utf::is_valid_codepoint(character) && !acts_on_terminal(character)) {
      safe += bytes;
      return;
    }
    for (const char byte : bytes) {
      safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    }
  });
  return safe;
}

std::size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, utf::utf_traits<char>::is_lead);
}

std::string clip(std::string_view text, std::size_t width) {
  constexpr std::string_view kCut = "...";
  if (width_of(text) <= width) {
    return std::string(text);
  }
  std::string clipped;
  std::size_t kept = 0;
  for_each_character(text, [&](utf::code_point, std::string_view bytes) {
    if (++kept + kCut.size() <= width) {
      clipped += bytes;
    }
  });
  return clipped.append(kCut.substr(0, width));
}

}  // namespace laggard
