// Saves the result of a made-up job, for browser tests and for timing the reports.

#include <cstdio>
#include <string_view>

#include "exporters/store/store.hpp"
#include "tests/synthetic_timeline/synthetic_timeline.hpp"

namespace laggard::test {
namespace {

Profile profile_named(std::string_view kind, int ranks) {
  if (kind == "hostile") {
    return profile_with_timeline(hostile_job());
  }
  SyntheticJob job = imbalanced_job(ranks);
  if (kind == "unmeasured") {
    Profile profile = without_detail(synthetic_profile(job));
    profile.mutable_totals()->clear_ticks_per_second();
    profile.mutable_totals()->clear_waits();
    profile.clear_path_times();
    profile.clear_function_times();
    return profile;
  }
  if (kind == "large") {
    return large_profile(ranks);
  }
  job.ranks_per_node = 4;
  return profile_with_timeline(job);
}

}  // namespace
}  // namespace laggard::test

int main(int argc, char** argv) {
  if (argc != 4) {
    std::fputs("usage: synthetic-result imbalanced|hostile|unmeasured|large RANKS FOLDER\n",
               stderr);
    return 2;
  }
  try {
    std::filesystem::create_directories(argv[3]);
    laggard::save_final(argv[3], laggard::test::profile_named(argv[1], std::stoi(argv[2])));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "synthetic-result: %s\n", error.what());
    return 1;
  }
  return 0;
}
