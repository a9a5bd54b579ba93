#include "exporters/top/top.hpp"

#include <fmt/format.h>

#include <array>

#include "exporters/text/tables.hpp"
#include "exporters/text/text.hpp"
#include "reducer/analysis/figures.hpp"
#include "reducer/findings/phrases.hpp"

namespace laggard {
namespace {

constexpr std::size_t kHistoryLength = 200;
constexpr std::size_t kRowsPerTable = 4;
constexpr std::size_t kWidestRankCell = 8;
constexpr double kStaleSeconds = 10;

constexpr std::array<std::string_view, 8> kBars{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
// From blue to yellow in the 256-colour palette, which stays ordered with colour blindness.
constexpr std::array<int, kBars.size()> kColours{25, 26, 32, 37, 72, 149, 185, 226};

std::string bar_of(const std::optional<double>& share, bool has_colour) {
  if (!share || !(*share >= 0)) {
    return "?";
  }
  const auto level = static_cast<std::size_t>(std::min(*share, 0.999) * kBars.size());
  return has_colour ? fmt::format("\x1b[38;5;{}m{}\x1b[0m", kColours.at(level), kBars.at(level))
                    : std::string(kBars.at(level));
}

std::string rank_strip(const Analysis& analysis, const Screen& screen) {
  const auto cells = narrow_strip(analysis.recent.useful_share_strip, screen.width);
  if (cells.empty()) {
    return "";
  }
  const std::size_t cell_width = std::min(kWidestRankCell, screen.width / cells.size());
  std::string text = paragraph(
      "",
      fmt::format("Ranks 0-{}: the taller, the busier, and the more the others wait for it",
                  std::max(analysis.job.ranks, 1U) - 1),
      screen.width);
  for (const std::optional<double>& share : cells) {
    for (std::size_t column = 0; column < cell_width; ++column) {
      text += column == 0 || column + 1 < cell_width ? bar_of(share, screen.has_colour) : " ";
    }
  }
  std::string busiest;
  for (const BusyPlace& rank : first_of(analysis.recent.busiest_ranks, 3)) {
    busiest += fmt::format("{}rank {} ({}) {}", busiest.empty() ? "" : ", ", rank.rank, rank.host,
                           format_percent(rank.useful_share));
  }
  return text + '\n' + (busiest.empty() ? "" : paragraph("Busiest: ", busiest, screen.width));
}

std::string first_lines(std::string text, std::size_t count) {
  std::size_t end = 0;
  for (; count > 0 && end < text.size(); --count) {
    end = std::min(text.find('\n', end), text.size() - 1) + 1;
  }
  return text.erase(end);
}

}  // namespace

std::string TopView::efficiency_lines(const Analysis& analysis, const Screen& screen) const {
  std::string text = fmt::format("{:<14}{:>6}{:>6}\n", "Efficiency", "now", "run");
  const auto add_line = [&](std::string_view name, std::optional<double> Efficiency::*field) {
    const std::string figures =
        fmt::format("{:<14}{:>6}{:>6}  ", name, format_ratio(analysis.recent.efficiency.*field),
                    format_ratio(analysis.efficiency.*field));
    text += figures;
    const std::size_t room = std::max(screen.width, figures.size()) - figures.size();
    for (std::size_t at = std::max(history_.size(), room) - room; at < history_.size(); ++at) {
      text += bar_of(history_[at].*field, false);
    }
    text += '\n';
  };
  add_line("parallel", &Efficiency::parallel);
  add_line("load balance", &Efficiency::load_balance);
  add_line("communication", &Efficiency::communication);
  return text;
}

std::string TopView::frame(const Analysis& analysis, double age_seconds, const Screen& screen) {
  if (analysis.job.elapsed_seconds > last_elapsed_seconds_) {
    last_elapsed_seconds_ = analysis.job.elapsed_seconds;
    history_.push_back(analysis.recent.efficiency);
    if (history_.size() > kHistoryLength) {
      history_.pop_front();
    }
  }
  std::string text = job_text(analysis, screen.width);
  if (analysis.job.state == Job::RUNNING && age_seconds > kStaleSeconds) {
    text += paragraph("Note:  ", "These figures are " + format_seconds(age_seconds) + " old.",
                      screen.width);
  }
  for (const std::string& section :
       {verdict_text(analysis, screen.width), efficiency_lines(analysis, screen),
        rank_strip(analysis, screen), cause_table(analysis, kRowsPerTable).render(screen.width),
        stacks_text(analysis, kRowsPerTable, screen.width), notices_text(analysis, screen.width),
        function_table(analysis, kRowsPerTable).render(screen.width),
        call_table(analysis, kRowsPerTable).render(screen.width)}) {
    text += section.empty() ? "" : "\n" + section;
  }
  return screen.height ? first_lines(std::move(text), *screen.height) : text;
}

}  // namespace laggard
