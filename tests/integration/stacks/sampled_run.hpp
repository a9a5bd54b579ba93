#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "reducer/model/ids.hpp"
#include "reducer/model/profile.pb.h"
#include "tests/support/command.hpp"

namespace laggard::test {

/// One of the programs in tests/programs/stacks.
std::string stacks_program(std::string_view name);

/// `laggard run` for such a program, with no more privileges than an ordinary user has.
Words sampled_job(const std::filesystem::path& result, const Words& program,
                  const Words& options = {}, int ranks = 1);

/// Function names joined by " > ", outermost first.
std::string text_of_path(const Profile& profile, std::uint64_t path);

struct SampledRun {
  explicit SampledRun(const Words& program, const Words& options = {}, int ranks = 1,
                      const CommandOptions& command = {});

  [[nodiscard]] bool has_finished() const { return outcome.out.ends_with("finished\n"); }

  /// The number after `label` in the program's output.
  [[nodiscard]] double printed(std::string_view label) const;

  /// Empty if the function owns no time.
  [[nodiscard]] const FunctionTime& function(std::string_view name) const;
  [[nodiscard]] double seconds_of(std::string_view name) const {
    return function(name).seconds().sum();
  }

  /// Of the paths whose text matches the regular expression.
  [[nodiscard]] double seconds_on(const std::string& paths, Activity activity = COMPUTING) const;

  /// Whether any rank ran the requested counter of this index.
  [[nodiscard]] bool is_counted(int counter) const;

  [[nodiscard]] bool has_notice(std::string_view part) const;

  TemporaryFolder folder;
  Outcome outcome;
  Profile profile;
};

std::ostream& operator<<(std::ostream& stream, const SampledRun& run);

}  // namespace laggard::test
