#include "tests/integration/stacks/sampled_run.hpp"

#include <regex.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <ostream>

#include "exporters/store/store.hpp"
#include "reducer/findings/profile_index.hpp"
#include "tests/support/mpi_job.hpp"
#include "tests/support/paths.hpp"

namespace laggard::test {

std::string stacks_program(std::string_view name) {
  return build_dir() / "programs" / name;
}

Words sampled_job(const std::filesystem::path& result, const Words& program, const Words& options,
                  int ranks) {
  // Root keeps its access to the build tree, wherever that is.
  const Words without_privileges =
      geteuid() == 0 ? Words{"setpriv", "--bounding-set=-all,+dac_read_search", "--inh-caps=-all"}
                     : Words{};
  return join({without_privileges,
               laggard_run(result, join({mpirun(ranks, flavours().back()), program}), options)});
}

std::string text_of_path(const Profile& profile, std::uint64_t path) {
  const ProfileIndex index(profile);
  std::string text;
  for (const FunctionId function : index.stack_of(path)) {
    text += (text.empty() ? "" : " > ") + index.function_name(function);
  }
  return text;
}

SampledRun::SampledRun(const Words& program, const Words& options, int ranks,
                       const CommandOptions& command)
    : outcome(run(sampled_job(folder / "result", program, options, ranks), command)) {
  if (has_result(folder / "result")) {
    profile = load_result(folder / "result");
  }
}

double SampledRun::printed(std::string_view label) const {
  const std::size_t start = outcome.out.find(std::string(label) + ' ');
  return start == std::string::npos ? NAN : std::stod(outcome.out.substr(start + label.size()));
}

const FunctionTime& SampledRun::function(std::string_view name) const {
  const auto& rows = profile.function_times();
  const auto row = std::ranges::find(rows, id_of_text(name), &FunctionTime::function);
  return row == rows.end() ? FunctionTime::default_instance() : *row;
}

double SampledRun::seconds_on(const std::string& paths, Activity activity) const {
  regex_t pattern;
  if (regcomp(&pattern, paths.c_str(), REG_EXTENDED | REG_NOSUB) != 0) {
    return NAN;
  }
  double seconds = 0;
  for (const PathTime& row : profile.path_times()) {
    if (row.activity() == activity &&
        regexec(&pattern, text_of_path(profile, row.path()).c_str(), 0, nullptr, 0) == 0) {
      seconds += row.seconds().sum();
    }
  }
  regfree(&pattern);
  return seconds;
}

bool SampledRun::is_counted(int counter) const {
  const auto& ranks = profile.totals().counter_ranks();
  return counter < ranks.size() && ranks[counter] > 0;
}

bool SampledRun::has_notice(std::string_view part) const {
  return std::ranges::any_of(profile.notices(), [part](const Notice& notice) {
    return notice.text().find(part) != std::string::npos;
  });
}

std::ostream& operator<<(std::ostream& stream, const SampledRun& run) {
  stream << run.outcome << '\n';
  for (const PathTime& row : run.profile.path_times()) {
    stream << row.seconds().sum() << " s, " << Activity_Name(row.activity()) << ": "
           << text_of_path(run.profile, row.path()) << '\n';
  }
  return stream;
}

}  // namespace laggard::test
