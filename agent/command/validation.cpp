#include "agent/command/validation.hpp"

#include <fmt/format.h>
#include <grp.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <optional>

namespace laggard {
namespace {

template <typename Number>
std::optional<Number> parse_whole(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

bool has_only(std::string_view text, std::string_view punctuation) {
  return std::ranges::all_of(text, [punctuation](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           punctuation.find(letter) != std::string_view::npos;
  });
}

}  // namespace

std::string check_range(const std::string& text, double least, double most) {
  const auto number = parse_whole<double>(text);
  return number && *number >= least && *number <= most
             ? ""
             : fmt::format("expected a number from {} to {}, not '{}'", least, most, text);
}

std::string check_listen_address(const std::string& text) {
  const auto colon = text.find(':');
  const bool is_valid = colon != std::string::npos && colon > 0 &&
                        has_only(text.substr(0, colon), ".-_") &&
                        parse_whole<std::uint16_t>(text.substr(colon + 1));
  return is_valid ? ""
                  : fmt::format(
                        "expected HOST:PORT with a name or an IPv4 address, such as "
                        "127.0.0.1:9464, not '{}'",
                        text);
}

std::string check_metrics_path(const std::string& text) {
  return text.starts_with('/') && has_only(text, "/.-_~")
             ? ""
             : fmt::format("expected a path of letters and digits such as /metrics, not '{}'",
                           text);
}

std::string check_group(const std::string& text) {
  return getgrnam(text.c_str()) != nullptr ? "" : fmt::format("there is no group '{}'", text);
}

std::string check_writable_folder(const std::string& text) {
  return access((text + "/").c_str(), W_OK | X_OK) == 0
             ? ""
             : fmt::format("cannot write to the folder {}: {}", text, std::strerror(errno));
}

}  // namespace laggard
