#include "exporters/csv/csv.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>
#include <unordered_map>

#include "exporters/common/escape.hpp"
#include "exporters/json/json.hpp"
#include "exporters/json/object.hpp"
#include "reducer/findings/profile_index.hpp"

namespace laggard {
namespace {

std::string text_cell(std::string_view text) {
  std::string cell = printable(text);
  // A spreadsheet would run these as a formula, even in quotes.
  const std::size_t first = cell.find_first_not_of(' ');
  if (first != std::string::npos &&
      std::string_view("=+-@").find(cell[first]) != std::string::npos) {
    cell.insert(0, 1, '\'');
  }
  if (cell.find_first_of("\",;") == std::string::npos) {
    return cell;
  }
  return '"' + boost::replace_all_copy(cell, "\"", "\"\"") + '"';
}

class CsvWriter {
 public:
  void start_row(std::string_view table, std::string_view row, std::string_view name_cell) {
    row_cells_.assign(table).append(",").append(row).append(",").append(name_cell).append(",");
  }

  /// A line for each number or text in `value`, with the way to it as the field.
  void add(std::string_view key, const Json& value) {
    const std::size_t outer = field_.size();
    field_.append(outer == 0 ? "" : ".").append(key);
    if (value.is_structured()) {
      for (const auto& member : value.items()) {
        add(member.key(), member.value());
      }
    } else {
      add_line(value);
    }
    field_.resize(outer);
  }

  std::string take() { return std::move(text_); }

 private:
  void add_line(const Json& value) {
    const auto is_plain = [](char letter) {
      return (letter >= 'a' && letter <= 'z') || letter == '_' || letter == '.';
    };
    text_ += row_cells_;
    if (std::ranges::all_of(field_, is_plain)) {
      text_ += field_;
    } else {
      text_ += text_cell(field_);
    }
    text_ += ',';
    if (value.is_string()) {
      text_ += text_cell(value.get_ref<const std::string&>());
    } else if (value.is_number_float()) {
      if (const auto number = value.get<double>(); std::isfinite(number)) {
        std::array<char, 32> digits{};
        text_.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), number));
      }
    } else if (!value.is_null()) {
      text_ += value.dump();
    }
    text_ += '\n';
  }

  std::string text_ = "table,row,name,field,value\n";
  std::string row_cells_;
  std::string field_;
};

/// A row's first member says what it is about.
std::string name_of_row(const Json& row) {
  if (!row.is_object() || row.empty()) {
    return {};
  }
  return row.front().is_string() ? row.front().get<std::string>() : row.front().dump();
}

}  // namespace

std::string to_csv(const Profile& profile, const Analysis& analysis) {
  CsvWriter writer;
  const Json document = json_of(analysis);
  for (const auto& [table, contents] : document.items()) {
    if (!contents.is_array()) {
      writer.start_row(table, "", "");
      writer.add("", contents);
      continue;
    }
    for (std::size_t row = 0; row < contents.size(); ++row) {
      writer.start_row(table, std::to_string(row), text_cell(name_of_row(contents[row])));
      writer.add("", contents[row]);
    }
  }
  const ProfileIndex index(profile);
  std::unordered_map<FunctionId, std::string> cells;
  for (const Rank& rank : profile.ranks()) {
    for (const RankFunction& function : rank.functions()) {
      const auto [cell, is_new] = cells.try_emplace(function.function());
      if (is_new) {
        cell->second = text_cell(index.function_name(function.function()));
      }
      writer.start_row("rank_functions", std::to_string(rank.rank()), cell->second);
      writer.add("self_seconds", std::round(function.seconds() * 1e6) / 1e6);
    }
  }
  return writer.take();
}

}  // namespace laggard
