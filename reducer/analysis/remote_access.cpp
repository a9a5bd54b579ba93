#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <string_view>

#include "reducer/analysis/diagnosis.hpp"
#include "reducer/analysis/figures.hpp"
#include "reducer/findings/phrases.hpp"

namespace laggard {
namespace {

constexpr double kTinyBytes = 64;
constexpr double kFloodShare = 0.05;
constexpr std::uint64_t kFloodAccesses = 10'000;

template <std::size_t kCount>
bool starts_with_any(std::string_view call, const std::array<std::string_view, kCount>& starts) {
  return std::ranges::any_of(starts,
                             [call](std::string_view one) { return call.starts_with(one); });
}

bool is_remote_access(const SiteSummary& site) {
  constexpr auto kMpi = std::to_array<std::string_view>(
      {"MPI_Put", "MPI_Rput", "MPI_Get", "MPI_Rget", "MPI_Accumulate", "MPI_Raccumulate",
       "MPI_Fetch_and_op", "MPI_Compare_and_swap"});
  constexpr auto kShmemCollectives = std::to_array<std::string_view>(
      {"shmem_broadcast", "shmem_collect", "shmem_fcollect", "shmem_alltoall"});
  const bool is_shmem = site.call.starts_with("shmem_") && !site.call.ends_with("_to_all") &&
                        !starts_with_any(site.call, kShmemCollectives);
  return site.bytes > 0 && (is_shmem || starts_with_any(site.call, kMpi));
}

bool completes_accesses(const SiteSummary& site) {
  constexpr auto kCalls = std::to_array<std::string_view>(
      {"MPI_Win_lock", "MPI_Win_unlock", "MPI_Win_flush", "shmem_quiet", "shmem_fence",
       "shmem_ctx_quiet", "shmem_ctx_fence"});
  return starts_with_any(site.call, kCalls);
}

/// The one-sided calls of one function.
struct RemoteAccesses {
  std::uint64_t count = 0;
  std::uint64_t tiny_count = 0;
  double tiny_bytes = 0;
  double tiny_seconds = 0;
  double completion_seconds = 0;
  const SiteSummary* busiest = nullptr;

  void add(const SiteSummary& site) {
    completion_seconds += completes_accesses(site) ? transfer_at(site) : 0;
    if (!is_remote_access(site)) {
      return;
    }
    count += site.count;
    if (site.bytes <= kTinyBytes * static_cast<double>(site.count)) {
      tiny_count += site.count;
      tiny_bytes += site.bytes;
      tiny_seconds += transfer_at(site);
      busiest = busiest == nullptr || site.count > busiest->count ? &site : busiest;
    }
  }

  [[nodiscard]] double cost_seconds() const {
    return tiny_seconds + completion_seconds *
                              share_of(static_cast<double>(tiny_count), static_cast<double>(count));
  }
};

Finding flood_finding(const RemoteAccesses& accesses, double seconds, double core_seconds) {
  const SiteSummary& site = *accesses.busiest;
  const auto count = static_cast<double>(accesses.tiny_count);
  const std::string line = site.line == 0 ? "" : fmt::format(" at {}:{}", site.file, site.line);
  return {
      .kind = "tiny_remote_accesses",
      .message = fmt::format(
          "{} makes {} remote accesses of about {} each, which take {} of the core time.",
          site.function.empty() ? "The program" : short_name(site.function), format_count(count),
          format_bytes(accesses.tiny_bytes / count), format_percent(seconds / core_seconds)),
      .cost_seconds = seconds,
      .evidence = {fmt::format("{} of them are {}{}.",
                               format_count(static_cast<double>(site.count)), site.call, line)},
      .advice =
          "Gather the elements for each target, and move them in one put or get. With "
          "coarrays, assign a contiguous section instead of single elements."};
}

}  // namespace

std::vector<Finding> find_tiny_accesses(const Analysis& analysis) {
  std::map<std::string_view, RemoteAccesses> by_function;
  for (const SiteSummary& site : analysis.sites) {
    by_function[site.function].add(site);
  }
  std::vector<Finding> findings;
  const TimeSplit& time = analysis.time;
  for (const auto& [function, accesses] : by_function) {
    // Sites add up the time of all threads, whereas the job's figure is a mean over them.
    const double seconds = std::min(accesses.cost_seconds(), time.mpi_seconds);
    if (accesses.tiny_count >= kFloodAccesses && seconds > kFloodShare * time.core_seconds) {
      findings.push_back(flood_finding(accesses, seconds, time.core_seconds));
    }
  }
  return findings;
}

}  // namespace laggard
