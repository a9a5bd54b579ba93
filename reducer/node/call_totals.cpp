#include "reducer/node/call_totals.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <string_view>

#include "reducer/model/rows.hpp"
#include "reducer/model/spread.hpp"

namespace laggard {

void CallTotals::sum_up(std::span<const Observation> observations) {
  for (auto& [id, row] : sites_) {
    row.seconds.assign(observations.size(), 0);
    row.count = 0;
    row.bytes = 0;
  }
  for (std::size_t index = 0; index < observations.size(); ++index) {
    for (const SiteTotal& total : observations[index].sites) {
      SiteRow& row = sites_[total.site];
      row.seconds.resize(observations.size());
      row.seconds[index] += total.seconds;
      row.count += total.count;
      row.bytes += static_cast<double>(total.bytes);
      row.is_estimated = row.is_estimated || total.seconds_estimated;
    }
  }
}

void CallTotals::write_to(Profile& profile, std::span<const Observation> observations,
                          Extent extent) {
  sum_up(observations);
  std::vector<RankId> ranks(observations.size());
  std::ranges::transform(observations, ranks.begin(), &Observation::rank);
  for (auto& [id, totals] : sites_) {
    if (extent == Extent::changes) {
      const double seconds = std::accumulate(totals.seconds.begin(), totals.seconds.end(), 0.0);
      if (totals.count == totals.told_count && seconds == totals.told_seconds) {
        continue;
      }
      totals.told_count = totals.count;
      totals.told_seconds = seconds;
    }
    const SiteName& name = names_.site(id);
    CallSite& row = *profile.add_call_sites();
    row.set_id(id);
    row.set_call(name.call);
    row.set_function(name.function);
    row.set_file(name.source.file);
    row.set_line(name.source.line);
    row.set_count(totals.count);
    row.set_bytes(totals.bytes);
    *row.mutable_seconds() = spread_of(totals.seconds, ranks);
    row.set_seconds_estimated(totals.is_estimated);
  }
}

void write_message_sizes(Profile& profile, std::span<const Observation> observations) {
  for (std::size_t bucket = 0; bucket < kSizeBuckets; ++bucket) {
    std::uint64_t count = 0;
    for (const Observation& observation : observations) {
      count += observation.message_sizes[bucket];
    }
    if (count > 0) {
      MessageSizes& row = *profile.add_message_sizes();
      row.set_bucket(bucket);
      row.set_count(count);
    }
  }
}

void write_regions(Profile& profile, std::span<const Observation> observations,
                   const WaitTotals& waits) {
  std::unordered_map<RegionId, Region*> rows;
  for (const Observation& observation : observations) {
    for (const RegionTotal& total : observation.regions) {
      Region*& row = rows[total.id];
      if (row == nullptr) {
        row = profile.add_regions();
        row->set_id(total.id);
        row->set_name(total.name);
        *row->mutable_waits() = waits.of_region(total.id);
      }
      row->set_visits(row->visits() + total.visits);
      row->set_is_spoilt(row->is_spoilt() || total.is_spoilt);
      add_to_spread(*row->mutable_elapsed_seconds(), observation.rank, total.elapsed_seconds);
      add_to_spread(*row->mutable_useful_seconds(), observation.rank,
                    std::max(total.elapsed_seconds - total.mpi_seconds, 0.0));
    }
  }
}

void write_notices(Profile& profile, std::span<const Observation> observations) {
  std::map<std::string_view, Notice*> rows;
  for (const Observation& observation : observations) {
    for (const RankNotice& notice : observation.notices) {
      Notice one;
      one.set_text(notice.text);
      one.set_ranks(1);
      one.set_first_rank(observation.rank);
      one.set_count(notice.count);
      if (const auto [row, is_new] = rows.try_emplace(notice.text); is_new) {
        row->second = &(*profile.add_notices() = one);
      } else {
        merge_row(*row->second, one);
      }
    }
  }
}

void write_partners(google::protobuf::RepeatedPtrField<Partner>& rows,
                    std::span<const PartnerTotal> totals, std::size_t limit) {
  std::map<RankId, PartnerTotal> by_rank;
  for (const PartnerTotal& total : totals) {
    PartnerTotal& sum = by_rank[total.partner];
    sum = {total.partner, sum.messages + total.messages, sum.bytes + total.bytes};
  }
  std::vector<PartnerTotal> partners;
  for (const auto& [partner, total] : by_rank) {
    if (partner != kNoRank && total.messages > 0) {
      partners.push_back(total);
    }
  }
  std::ranges::stable_sort(partners, std::greater(), &PartnerTotal::bytes);
  PartnerTotal rest = by_rank[kNoRank];
  for (; partners.size() > limit; partners.pop_back()) {
    rest.messages += partners.back().messages;
    rest.bytes += partners.back().bytes;
  }
  if (rest.messages > 0) {
    partners.push_back(rest);
  }
  for (const PartnerTotal& total : partners) {
    Partner& row = *rows.Add();
    row.set_rank(total.partner);
    row.set_messages(total.messages);
    row.set_bytes(static_cast<double>(total.bytes));
  }
}

}  // namespace laggard
