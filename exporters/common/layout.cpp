#include "exporters/common/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <sstream>

#include "exporters/common/escape.hpp"

namespace laggard {
namespace {

constexpr std::size_t kColumnGap = 2;
constexpr std::size_t kNarrowestColumn = 12;

}  // namespace

std::string paragraph(std::string_view label, std::string_view text, std::size_t width) {
  const std::size_t indent = width_of(label);
  const std::size_t room = std::max(width, indent + kNarrowestColumn) - indent;
  std::string lines(label);
  std::size_t used = 0;
  std::istringstream words(printable(text));
  for (std::string word; words >> word;) {
    word = clip(word, room);
    if (used > 0 && used + 1 + width_of(word) > room) {
      lines.append("\n").append(indent, ' ');
      used = 0;
    }
    if (used > 0) {
      word.insert(0, 1, ' ');
    }
    lines += word;
    used += width_of(word);
  }
  return lines + '\n';
}

std::string format_ratio(const std::optional<double>& ratio) {
  return ratio ? fmt::format("{:.2f}", *ratio) : "n/a";
}

void Table::add(const std::vector<std::string>& cells) {
  std::vector<std::string> row(rows_.empty() ? cells.size() : rows_.front().size());
  for (std::size_t column = 0; column < std::min(row.size(), cells.size()); ++column) {
    row[column] = printable(cells[column]);
  }
  rows_.push_back(std::move(row));
}

std::string Table::render(std::size_t width) const {
  if (rows_.size() < 2) {
    return "";
  }
  std::vector<std::size_t> widths(rows_.front().size());
  for (std::size_t column = 0; column < widths.size(); ++column) {
    for (std::size_t row = 1; row < rows_.size(); ++row) {
      widths[column] = std::max(widths[column], width_of(rows_[row][column]));
    }
    if (widths[column] > 0 || column == 0) {
      widths[column] = std::max(widths[column], width_of(rows_[0][column])) + kColumnGap;
    }
  }
  const std::size_t figures = std::accumulate(widths.begin() + 1, widths.end(), std::size_t{0});
  widths[0] = std::min(widths[0], std::max(width, figures + kNarrowestColumn) - figures);
  std::string text;
  for (const std::vector<std::string>& row : rows_) {
    std::string line = clip(row[0], widths[0]);
    line.append(widths[0] - width_of(line), ' ');
    for (std::size_t column = 1; column < widths.size(); ++column) {
      if (widths[column] > 0) {
        line.append(widths[column] - width_of(row[column]), ' ').append(row[column]);
      }
    }
    text += line.erase(line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

}  // namespace laggard
