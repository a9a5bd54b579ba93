#pragma once

// The tables that are sums of what the ranks count themselves.

#include <cstddef>
#include <span>
#include <unordered_map>
#include <vector>

#include "reducer/model/observation.hpp"
#include "reducer/model/profile.pb.h"
#include "reducer/node/changing_rows.hpp"
#include "reducer/node/wait_totals.hpp"

namespace laggard {

class CallTotals {
 public:
  explicit CallTotals(const Names& names) : names_(names) {}

  void write_to(Profile& profile, std::span<const Observation> observations, Extent extent);

 private:
  struct SiteRow {
    std::vector<double> seconds;  ///< by rank
    std::uint64_t count = 0;
    double bytes = 0;
    bool is_estimated = false;
    std::uint64_t told_count = 0;
    double told_seconds = 0;
  };

  void sum_up(std::span<const Observation> observations);

  const Names& names_;
  std::unordered_map<SiteId, SiteRow> sites_;
};

void write_message_sizes(Profile& profile, std::span<const Observation> observations);
void write_regions(Profile& profile, std::span<const Observation> observations,
                   const WaitTotals& waits);
void write_notices(Profile& profile, std::span<const Observation> observations);
void write_partners(google::protobuf::RepeatedPtrField<Partner>& rows,
                    std::span<const PartnerTotal> totals, std::size_t limit);

}  // namespace laggard
