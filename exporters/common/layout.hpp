#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Text for a terminal. All that goes in is made printable.
namespace laggard {

inline constexpr std::size_t kPageWidth = 100;

/// Lines of at most `width` characters, broken at spaces. The first starts with `label`, and the
/// rest are indented to match.
std::string paragraph(std::string_view label, std::string_view text,
                      std::size_t width = kPageWidth);

/// "0.67", or "n/a" for what was not measured.
std::string format_ratio(const std::optional<double>& ratio);

/// Names in the first column, which is clipped to fit, and figures aligned right in the others.
class Table {
 public:
  explicit Table(const std::vector<std::string>& headings) { add(headings); }

  void add(const std::vector<std::string>& cells);

  /// Empty if there are only headings. Columns with nothing under their heading are left out.
  [[nodiscard]] std::string render(std::size_t width = kPageWidth) const;

 private:
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace laggard
