#include "agent/launch/gaps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <vector>

#include "agent/segments/saved_totals.hpp"
#include "agent/system/environment.hpp"
#include "exporters/store/store.hpp"
#include "reducer/model/merge.hpp"
#include "reducer/node/node_profile.hpp"
#include "sampler/segment/segment.hpp"

namespace laggard {
namespace {

std::vector<std::filesystem::path> list_saved_totals(const Plan& plan) {
  std::vector<std::filesystem::path> files;
  std::error_code no_such_folder;
  for (const auto& entry :
       std::filesystem::directory_iterator(plan.totals_folder(), no_such_folder)) {
    if (entry.path().extension() == segment::kSavedTotalsExtension) {
      files.push_back(entry.path());
    }
  }
  return files;
}

Profile profile_of_unserved(const std::string& host, std::vector<Observation>& ranks,
                            const Names& names, const Job& job) {
  Nanos end = 0;
  for (Observation& rank : ranks) {
    rank.notices.push_back(
        {"No agent reached these ranks, so they have MPI totals, but no samples or waits.", 0});
    end = std::max(end, rank.end);
  }
  NodeProfile node(names, host, job.counters_size());
  node.observe(ranks, end);
  node.mark_interval();
  return node.profile(Extent::everything);
}

}  // namespace

bool has_saved_totals(const Plan& plan) {
  return !list_saved_totals(plan).empty();
}

void add_saved_totals(const Plan& plan) {
  const std::vector<std::filesystem::path> files = list_saved_totals(plan);
  if (files.empty()) {
    return;
  }
  std::vector<Profile> parts;
  std::set<RankId> served_ranks;
  std::set<std::string> served_hosts;
  if (has_result(plan.output())) {
    for (const Rank& rank : parts.emplace_back(load_result(plan.output())).ranks()) {
      served_ranks.insert(static_cast<RankId>(rank.rank()));
      served_hosts.insert(rank.host());
    }
  }

  Names names;
  std::map<std::string, std::vector<Observation>> hosts;
  bool has_second_program = false;
  read_saved_totals(plan.totals_folder(), names, [&](const auto& rank, const std::string& host) {
    if (served_ranks.contains(rank.rank)) {
      has_second_program = true;
    } else {
      hosts[host.substr(0, host.find('.'))].push_back(rank);
    }
  });
  for (auto& [host, ranks] : hosts) {
    Profile& part = parts.emplace_back(profile_of_unserved(host, ranks, names, plan.job()));
    part.mutable_totals()->set_nodes(served_hosts.contains(host) ? 0 : 1);
  }
  if (has_second_program) {
    tell("only the first MPI program is profiled; start each with its own mpirun or srun");
  }
  if (!hosts.empty()) {
    Profile result = merge_profiles(parts);
    *result.mutable_job() = plan.job();
    save_final(plan.output(), result);
  }
  for (const std::filesystem::path& file : files) {
    remove(file);
  }
}

void note_unseen_ends(const Plan& plan, std::chrono::system_clock::time_point job_end) {
  Profile result = load_result(plan.output());
  Notice notice;
  Nanos last_seen = kNever;
  for (const Rank& rank : result.ranks()) {
    if (rank.state() == Rank::RUNNING) {
      notice.set_first_rank(notice.ranks() == 0 ? rank.rank() : notice.first_rank());
      notice.set_ranks(notice.ranks() + 1);
      last_seen = std::min(last_seen, rank.end_ns());
    }
  }
  if (notice.ranks() == 0) {
    return;
  }
  const Nanos gap = std::chrono::nanoseconds(job_end.time_since_epoch()).count() - last_seen;
  notice.set_text(
      fmt::format("An agent ended before its ranks, so up to {:.1f} s at their end are missing.",
                  std::max(to_seconds(gap), 0.1)));
  *result.add_notices() = notice;
  save_final(plan.output(), result);
}

}  // namespace laggard
