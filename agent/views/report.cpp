#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "agent/views/output.hpp"
#include "agent/views/views.hpp"
#include "exporters/common/files.hpp"
#include "exporters/common/layout.hpp"
#include "exporters/csv/csv.hpp"
#include "exporters/cube/cube.hpp"
#include "exporters/folded/folded.hpp"
#include "exporters/html/html.hpp"
#include "exporters/json/json.hpp"
#include "exporters/metrics/announcement.hpp"
#include "exporters/otf2/otf2.hpp"
#include "exporters/perfetto/perfetto.hpp"
#include "exporters/pprof/pprof.hpp"
#include "exporters/store/store.hpp"
#include "exporters/text/text.hpp"
#include "reducer/analysis/analysis.hpp"

namespace laggard {
namespace {

struct Subject {
  const Profile& profile;
  const Analysis& analysis;
  const ReportOptions& options;
};

enum class Shape : std::uint8_t { kText, kBinary, kFolder };

struct Format {
  std::string_view name;
  Shape shape;
  std::string (*render)(const Subject&);  ///< writes a folder by itself, and returns nothing
};

constexpr std::array kFormats{
    Format{"text", Shape::kText,
           [](const Subject& subject) {
             return to_text(subject.analysis,
                            subject.options.full ? TextLength::kFull : TextLength::kOneScreen);
           }},
    Format{"json", Shape::kText, [](const Subject& subject) { return to_json(subject.analysis); }},
    Format{"html", Shape::kText,
           [](const Subject& subject) { return to_html(subject.profile, subject.analysis); }},
    Format{"csv", Shape::kText,
           [](const Subject& subject) { return to_csv(subject.profile, subject.analysis); }},
    Format{"folded", Shape::kText,
           [](const Subject& subject) { return to_folded(subject.profile); }},
    Format{"pprof", Shape::kBinary,
           [](const Subject& subject) { return to_pprof(subject.profile, subject.analysis); }},
    Format{"cube", Shape::kBinary,
           [](const Subject& subject) { return to_cube(subject.profile, subject.analysis); }},
    Format{"otf2", Shape::kFolder,
           [](const Subject& subject) {
             write_otf2(subject.profile, subject.options.output);
             return std::string();
           }},
    Format{"perfetto", Shape::kBinary,
           [](const Subject& subject) { return to_perfetto(subject.profile); }},
};

const Format& choose_format(const ReportOptions& options) {
  const auto* format = std::ranges::find(kFormats, options.format, &Format::name);
  if (format == kFormats.end()) {
    throw std::runtime_error(fmt::format("there is no format \"{}\"; choose from {}",
                                         options.format, fmt::join(report_formats(), ", ")));
  }
  if (options.output.empty() && format->shape == Shape::kFolder) {
    throw std::runtime_error(options.format + " is a folder: name it with --output");
  }
  if (options.output.empty() && format->shape == Shape::kBinary && ::isatty(STDOUT_FILENO) != 0) {
    throw std::runtime_error(options.format + " is binary: name a file with --output, or redirect");
  }
  return *format;
}

}  // namespace

std::vector<std::string> report_formats() {
  std::vector<std::string> names;
  names.reserve(kFormats.size());
  for (const Format& format : kFormats) {
    names.emplace_back(format.name);
  }
  return names;
}

int run_report(const ReportOptions& options) {
  const Format& format = choose_format(options);
  const Profile profile = load_result(options.folder);
  const std::string report = format.render({profile, analyse(profile), options});
  if (options.output.empty()) {
    print(report);
  } else if (format.shape != Shape::kFolder) {
    write_file(options.output, report);
  }
  return 0;
}

std::string finish_result(const std::filesystem::path& folder, const JobEnding& ending) {
  withdraw_metrics(folder);
  Profile profile = load_result(folder);
  Job& job = *profile.mutable_job();
  job.set_state(ending.state);
  job.set_ending(ending.words);
  if (ending.exit_status) {
    job.set_exit_status(*ending.exit_status);
  }
  const Analysis analysis = analyse(profile);
  std::string summary = to_text(analysis);
  try {
    save_final(folder, profile);
    remove_checkpoints(folder);
    replace_file(folder / "summary.txt", summary);
    replace_file(folder / "report.html", to_html(profile, analysis));
  } catch (const std::runtime_error& error) {
    summary += paragraph("Note:  ", fmt::format("The result is incomplete: {}.", error.what()));
  }
  return summary;
}

}  // namespace laggard
