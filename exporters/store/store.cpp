#include "exporters/store/store.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <set>
#include <stdexcept>
#include <vector>

#include "exporters/common/files.hpp"
#include "exporters/store/encoding.hpp"
#include "reducer/model/ids.hpp"
#include "reducer/model/merge.hpp"

namespace laggard {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFinalFile = "profile.laggard";
constexpr const char* kLiveFile = "live.laggard";
constexpr const char* kShardFolder = "shards";
constexpr const char* kExtension = ".laggard";

// With no news for this long, and this many intervals, a profile's writer is taken to be gone.
constexpr double kAbandonedSeconds = 30;
constexpr double kAbandonedIntervals = 5;

fs::path shard_path(const fs::path& folder, std::uint32_t agent) {
  return folder / kShardFolder / (std::to_string(agent) + kExtension);
}

std::set<fs::path> list_shards(const fs::path& folder) {
  std::set<fs::path> shards;
  std::error_code no_such_folder;
  for (const auto& entry : fs::directory_iterator(folder / kShardFolder, no_such_folder)) {
    if (entry.path().extension() == kExtension) {
      shards.insert(entry.path());
    }
  }
  return shards;
}

// Reads what it can, and remembers why it could not read the rest.
class Reader {
 public:
  void read(const fs::path& path) {
    try {
      if (fs::exists(path)) {
        profiles.push_back(decode_named(path, read_file(path)));
      }
    } catch (const std::runtime_error& error) {
      failures.emplace_back(error.what());
    }
  }

  std::vector<Profile> profiles;
  std::vector<std::string> failures;

 private:
  static Profile decode_named(const fs::path& path, std::string_view bytes) {
    try {
      return decode_profile(bytes);
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(path.string() + " " + error.what());
    }
  }
};

bool is_abandoned(const Profile& profile) {
  Nanos newest = std::max(profile.totals().end_ns(), profile.totals().oldest_update_ns());
  for (const Node& node : profile.nodes()) {
    newest = std::max(newest, node.updated_ns());
  }
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  return profile.totals().ranks() > 0 &&
         now.count() - to_seconds(newest) >
             std::max(kAbandonedSeconds, kAbandonedIntervals * profile.job().interval_seconds());
}

// The launcher stamps a result with the job's ending, unless it was killed along with the job.
void infer_ending(Profile& profile, bool is_final) {
  Job& job = *profile.mutable_job();
  if (job.state() != Job::RUNNING || !(is_final || is_abandoned(profile))) {
    return;
  }
  if (profile.totals().ranks_finalized() == profile.totals().ranks()) {
    job.set_state(Job::COMPLETED);
  } else if (is_final) {
    job.set_state(Job::FAILED);
  } else {
    job.set_state(Job::KILLED);
    job.set_ending("That is inferred: its agents stopped saving, and left no final result.");
  }
}

Profile combine(const fs::path& folder, Reader reader, bool is_final) {
  if (reader.profiles.empty()) {
    if (!reader.failures.empty()) {
      throw std::runtime_error(reader.failures.front());
    }
    throw std::runtime_error(fmt::format(
        fmt::runtime(fs::is_directory(folder) ? "{} holds no profile: it is not a result folder, "
                                                "or its job has not saved one yet"
                                              : "{} is not a result folder"),
        folder.string()));
  }
  const Job job = reader.profiles.front().job();
  Profile profile = reader.profiles.size() == 1 ? std::move(reader.profiles.front())
                                                : merge_profiles(reader.profiles);
  *profile.mutable_job() = job;
  for (const std::string& failure : reader.failures) {
    profile.add_notices()->set_text("A part of the result was left out: " + failure + ".");
  }
  infer_ending(profile, is_final);
  return profile;
}

}  // namespace

void save_live(const fs::path& folder, const Profile& profile) {
  replace_file(folder / kLiveFile, encode_profile(profile));
}

void save_shard(const fs::path& folder, std::uint32_t agent, const Profile& profile) {
  if (fs::create_directory(folder / kShardFolder)) {
    fs::permissions(folder / kShardFolder, fs::perms::owner_all);
  }
  replace_file(shard_path(folder, agent), encode_profile(profile));
}

void save_final(const fs::path& folder, const Profile& profile) {
  replace_file(folder / kFinalFile, encode_profile(profile));
}

void remove_checkpoints(const fs::path& folder) {
  fs::remove(folder / kLiveFile);
  fs::remove_all(folder / kShardFolder);
}

bool has_result(const fs::path& folder) {
  return fs::exists(folder / kFinalFile) || fs::exists(folder / kLiveFile) ||
         !list_shards(folder).empty();
}

Profile load_result(const fs::path& folder) {
  Reader reader;
  reader.read(folder / kFinalFile);
  const bool is_final = !reader.profiles.empty();
  const bool was_running = !is_final && reader.failures.empty();
  std::set<fs::path> shards = list_shards(folder);
  if (is_final) {
    for (const Node& node : reader.profiles.front().nodes()) {
      shards.erase(shard_path(folder, node.agent()));
    }
    // Whatever `nodes` says, a profile that has every rank must not count any twice.
    const Totals& totals = reader.profiles.front().totals();
    if (totals.ranks() > 0 && totals.ranks() >= totals.world_size()) {
      shards.clear();
    }
  }
  for (const fs::path& shard : shards) {
    reader.read(shard);
  }
  if (reader.profiles.empty()) {
    reader.read(folder / kLiveFile);
  }
  // If the job ended meanwhile, its shards may have been removed under our feet.
  if (was_running && fs::exists(folder / kFinalFile)) {
    return load_result(folder);
  }
  return combine(folder, std::move(reader), is_final);
}

Profile load_live(const fs::path& folder) {
  Reader reader;
  reader.read(folder / kLiveFile);
  if (reader.profiles.empty() || is_abandoned(reader.profiles.front()) ||
      fs::exists(folder / kFinalFile)) {
    return load_result(folder);
  }
  return std::move(reader.profiles.front());
}

}  // namespace laggard
