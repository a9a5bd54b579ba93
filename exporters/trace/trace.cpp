#include "exporters/trace/trace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <stdexcept>
#include <unordered_map>

#include "exporters/common/escape.hpp"
#include "reducer/findings/phrases.hpp"
#include "reducer/findings/profile_index.hpp"
#include "reducer/model/timeline_spans.hpp"

namespace laggard {
namespace {

constexpr std::array<std::string_view, kLayers> kLayerNames{
    "(other functions)", "(other runtimes)", "MPI transfer", "MPI waiting", "MPI unattributed"};

struct Stretch {
  Nanos start = 0;
  Nanos end = 0;
};

struct BinPart {
  std::uint32_t region = 0;
  double seconds = 0;
};

/// Fills the gaps in order, as far as they reach.
void lay_out_parts(std::span<const BinPart> parts, std::vector<Stretch>& gaps,
                   std::vector<TraceSlice>& slices) {
  auto gap = gaps.begin();
  for (const BinPart& part : parts) {
    Nanos left = to_nanos(part.seconds);
    for (; left > 0 && gap != gaps.end(); gap += gap->start == gap->end ? 1 : 0) {
      const Nanos length = std::min(left, gap->end - gap->start);
      slices.push_back({gap->start, gap->start + length, part.region});
      gap->start += length;
      left -= length;
    }
  }
}

class TraceBuilder {
 public:
  explicit TraceBuilder(const Profile& profile)
      : index_(profile),
        trace_{.title = printable(profile.job().name()), .grid = grid_of(profile.timeline())} {
    for (int counter = 0; counter < std::min<int>(profile.job().counters_size(), kMaxCounters);
         ++counter) {
      if (counter < profile.totals().counter_ranks_size() &&
          profile.totals().counter_ranks(counter) > 0) {
        counters_.push_back(counter);
        trace_.counters.push_back(printable(profile.job().counters(counter)));
      }
    }
    for (const Episode& episode : profile.timeline().episodes()) {
      if (is_sound(episode)) {
        episodes_.push_back(&episode);
      }
    }
    std::ranges::sort(episodes_, {}, &Episode::start_ns);
  }

  void add_lane(const TimelineRow& row) {
    const bool is_group = row.ranks() != 1;
    const auto rank = static_cast<RankId>(row.first_rank());
    TraceLane lane{.name = is_group ? fmt::format("mean of {} ranks in {}-{}", row.ranks(),
                                                  row.first_rank(), row.last_rank())
                                    : fmt::format("rank {}", rank),
                   .host = is_group ? "" : printable(index_.host_of(rank)),
                   .rank = is_group ? kNoRank : rank};
    const BinGrid& grid = trace_.grid;
    std::vector<Bin> bins(grid.count);
    add_row(row, grid, bins);
    const double per_rank = 1.0 / std::max(row.ranks(), 1U);

    const std::vector<TraceSlice> ticked =
        is_group ? std::vector<TraceSlice>{} : episode_slices(row.first_rank());
    std::span<const TraceSlice> rest = ticked;
    for (std::size_t bin = 0; bin < grid.count; ++bin) {
      while (!rest.empty() && rest.front().end <= grid.start_of(bin)) {
        rest = rest.subspan(1);
      }
      const Nanos end = grid.start_of(bin + 1);
      const Nanos start = std::clamp(index_.profile().totals().start_ns(), grid.start_of(bin), end);
      add_bin(bins[bin], {start, end}, per_rank, rest, lane.slices);
    }
    const auto from_ticks = lane.slices.insert(lane.slices.end(), ticked.begin(), ticked.end());
    std::ranges::inplace_merge(lane.slices, from_ticks, {}, &TraceSlice::start);

    for (const int counter : counters_) {
      std::vector<double>& rates = lane.counter_rates.emplace_back();
      for (const Bin& bin : bins) {
        rates.push_back(bin.counters[counter] * per_rank / to_seconds(grid.width()));
      }
    }
    trace_.lanes.push_back(std::move(lane));
  }

  Trace take() { return std::move(trace_); }

 private:
  std::uint32_t region_of(const Doing& doing) {
    const std::uint64_t key =
        combine_ids(combine_ids(doing.function, doing.site), doing.layer + kLayers * doing.kind);
    const auto [entry, is_new] = regions_.try_emplace(key, trace_.regions.size());
    if (is_new) {
      std::string name(doing.function != 0 ? index_.function_name(doing.function)
                                           : kLayerNames.at(doing.layer));
      if (const std::string& call = index_.site(doing.site).call(); !call.empty()) {
        name += doing.layer == kWaitingLayer ? fmt::format(": {}, {}", call, words_of(doing.kind))
                                             : ": " + call;
      }
      trace_.regions.push_back({printable(name), doing.layer});
    }
    return entry->second;
  }

  std::vector<TraceSlice> episode_slices(std::uint32_t rank) {
    std::vector<TraceSlice> slices;
    for (const Episode* episode : episodes_) {
      const auto row = std::ranges::find(episode->rows(), rank, &EpisodeRow::rank);
      if (row == episode->rows().end()) {
        continue;
      }
      for (const auto& [first_tick, end_tick, doing] : spans_of(*episode, *row)) {
        const Nanos start = std::max(start_of_tick(*episode, first_tick),
                                     slices.empty() ? trace_.grid.start() : slices.back().end);
        const Nanos end = std::min(start_of_tick(*episode, end_tick), trace_.grid.end());
        if (start < end) {
          slices.push_back({start, end, region_of(doing), doing.partner, doing.culprit});
        }
      }
    }
    return slices;
  }

  /// Adds what the bin holds beyond the `ticked` slices, in the time that they leave free.
  void add_bin(const Bin& bin, Stretch time, double per_rank, std::span<const TraceSlice> ticked,
               std::vector<TraceSlice>& slices) {
    const double bin_seconds = to_seconds(time.end - time.start);
    std::array<double, kLayers> seconds{};
    std::ranges::transform(bin.seconds, seconds.begin(),
                           [&](double all) { return std::min(all * per_rank, bin_seconds); });
    std::vector<Stretch> gaps;
    for (const TraceSlice& slice : ticked) {
      if (slice.start >= time.end) {
        break;
      }
      if (slice.start > time.start) {
        gaps.push_back({time.start, slice.start});
      }
      const Nanos until = std::min(slice.end, time.end);
      seconds[trace_.regions[slice.region].layer] -=
          to_seconds(std::max<Nanos>(until - std::max(slice.start, time.start), 0));
      time.start = std::max(time.start, until);
    }
    if (time.start < time.end) {
      gaps.push_back(time);
    }

    std::vector<BinPart> parts;
    parts.reserve(LargestFunctions::kCapacity + kLayers);
    const double computing = seconds[kComputingLayer];
    for (const auto& [function, function_seconds] : bin.functions.list()) {
      const double part = std::min(computing * function_seconds / bin.seconds[kComputingLayer],
                                   seconds[kComputingLayer]);
      if (part > 0) {
        parts.push_back({region_of({.function = function}), part});
        seconds[kComputingLayer] -= part;
      }
    }
    // Less than this is left over from rounding.
    const double least = bin_seconds * 1e-5;
    for (std::size_t layer = 0; layer < kLayers; ++layer) {
      if (seconds[layer] > least) {
        parts.push_back({region_of({.layer = static_cast<Layer>(layer)}), seconds[layer]});
      }
    }
    lay_out_parts(parts, gaps, slices);
  }

  ProfileIndex index_;
  Trace trace_;
  std::vector<int> counters_;
  std::vector<const Episode*> episodes_;
  std::unordered_map<std::uint64_t, std::uint32_t> regions_;
};

}  // namespace

Trace trace_of(const Profile& profile) {
  if (grid_of(profile.timeline()).count == 0) {
    throw std::runtime_error(
        "the result has no timeline; a running job has one after its first checkpoint");
  }
  TraceBuilder builder(profile);
  for (const TimelineRow& row : profile.timeline().rows()) {
    builder.add_lane(row);
  }
  return builder.take();
}

}  // namespace laggard
