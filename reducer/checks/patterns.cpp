#include "reducer/checks/patterns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>

#include "reducer/checks/shapes.hpp"
#include "reducer/findings/phrases.hpp"

namespace laggard {
namespace {

/// Set-up and output add stray messages, so a partner needs this share of the busiest one's.
constexpr double kRegularShare = 0.05;
constexpr std::uint32_t kLargestTinyBucket = 7;
constexpr double kFloodShare = 0.8;
constexpr double kFloodPerRankSecond = 20'000;
constexpr double kLeastPlacementGain = 0.2;

bool is_other_rank(const Profile& profile, const Rank& rank, const Partner& partner) {
  return partner.rank() >= 0 && partner.rank() < profile.ranks_size() &&
         partner.rank() != static_cast<RankId>(rank.rank());
}

/// Only the largest partners are listed. If the rest got as much each, the rank talks to all.
bool talks_to_all(const Profile& profile, const Rank& rank) {
  const auto& partners = rank.sent_to();
  const auto rest = std::find_if(partners.begin(), partners.end(),
                                 [](const Partner& partner) { return partner.rank() < 0; });
  if (rest == partners.end() || partners.size() < 2) {
    return false;
  }
  const Partner& typical = partners[(partners.size() - 1) / 2];
  const int unlisted = profile.ranks_size() - partners.size();
  return 2 * rest->messages() >= typical.messages() * std::max(unlisted, 0);
}

std::optional<Shape> shape_of(const Profile& profile) {
  std::vector<RankSet> targets;
  RankSet reserved;
  for (const Rank& rank : profile.ranks()) {
    std::uint64_t most = 0;
    for (const Partner& partner : rank.sent_to()) {
      most = std::max(most, is_other_rank(profile, rank, partner) ? partner.messages() : 0);
    }
    RankSet& regular = targets.emplace_back();
    for (const Partner& partner : rank.sent_to()) {
      if (is_other_rank(profile, rank, partner) &&
          static_cast<double>(partner.messages()) >= kRegularShare * static_cast<double>(most)) {
        regular.push_back(partner.rank());
      }
    }
    std::ranges::sort(regular);
    if (!talks_to_all(profile, rank)) {
      reserved.push_back(static_cast<RankId>(rank.rank()));
    }
  }
  if (2 * reserved.size() < targets.size()) {
    return Shape{.name = "all-to-all", .breakers = reserved};
  }
  return recognise_shape(targets);
}

std::optional<Finding> find_shape(const Profile& profile) {
  const std::optional<Shape> shape = shape_of(profile);
  if (!shape) {
    return std::nullopt;
  }
  return Finding{.kind = "communication_pattern",
                 .severity = Severity::kNote,
                 .ranks = shape->breakers,
                 .message = fmt::format(
                     "The pattern of point-to-point messages is {}{}.", shape->name,
                     shape->breakers.empty() ? "" : ", broken by " + name_ranks(shape->breakers))};
}

std::optional<Finding> find_flood(const Profile& profile) {
  double all = 0;
  double tiny = 0;
  for (const MessageSizes& sizes : profile.message_sizes()) {
    all += static_cast<double>(sizes.count());
    tiny += sizes.bucket() <= kLargestTinyBucket ? static_cast<double>(sizes.count()) : 0;
  }
  const Totals& totals = profile.totals();
  // A few messages in a very short run are no flood.
  const double rank_seconds =
      std::max(to_seconds(totals.end_ns() - totals.start_ns()), 1.0) * std::max(totals.ranks(), 1U);
  if (tiny < kFloodShare * all || tiny < kFloodPerRankSecond * rank_seconds) {
    return std::nullopt;
  }
  return Finding{
      .kind = "tiny_messages",
      .severity = Severity::kNote,
      .message = fmt::format("{} of {} messages hold under {} bytes.", format_percent(tiny / all),
                             format_count(all), 1U << kLargestTinyBucket),
      .advice = "Each costs a full latency. Pack those for one partner into one."};
}

using Neighbours = std::vector<std::map<RankId, double>>;

double bytes_between_nodes(const Neighbours& neighbours, const std::vector<int>& node_of) {
  double bytes = 0;
  for (std::size_t rank = 0; rank < neighbours.size(); ++rank) {
    for (const auto& [other, exchanged] : neighbours[rank]) {
      bytes += node_of[rank] != node_of[other] ? exchanged / 2 : 0;
    }
  }
  return bytes;
}

/// Fills each node with the ranks that exchange most with those already on it.
std::vector<int> place_greedily(const Neighbours& neighbours, const std::vector<int>& node_sizes) {
  std::vector<int> node_of(neighbours.size(), -1);
  RankId first_free = 0;
  for (std::size_t node = 0; node < node_sizes.size(); ++node) {
    std::map<RankId, double> pull;
    for (int place = 0; place < node_sizes[node]; ++place) {
      while (node_of[first_free] >= 0) {
        ++first_free;
      }
      const auto strongest =
          std::ranges::max_element(pull, {}, [](const auto& entry) { return entry.second; });
      const RankId rank = strongest == pull.end() ? first_free : strongest->first;
      node_of[rank] = static_cast<int>(node);
      pull.erase(rank);
      for (const auto& [other, exchanged] : neighbours[rank]) {
        if (node_of[other] < 0) {
          pull[other] += exchanged;
        }
      }
    }
  }
  return node_of;
}

std::optional<Finding> find_poor_placement(const Profile& profile) {
  std::unordered_map<std::string, int> nodes;
  std::vector<int> node_of;
  std::vector<int> node_sizes;
  Neighbours neighbours(profile.ranks_size());
  double all = 0;
  for (const Rank& rank : profile.ranks()) {
    node_of.push_back(nodes.try_emplace(rank.host(), nodes.size()).first->second);
    node_sizes.resize(nodes.size());
    ++node_sizes[node_of.back()];
    for (const Partner& partner : rank.sent_to()) {
      all += partner.bytes();
      if (is_other_rank(profile, rank, partner)) {
        neighbours[rank.rank()][partner.rank()] += partner.bytes();
        neighbours[partner.rank()][static_cast<RankId>(rank.rank())] += partner.bytes();
      }
    }
  }
  const double now = bytes_between_nodes(neighbours, node_of);
  if (now <= all / 2) {
    return std::nullopt;
  }
  const double better = bytes_between_nodes(neighbours, place_greedily(neighbours, node_sizes));
  if (now - better < kLeastPlacementGain * all) {
    return std::nullopt;
  }
  return Finding{.kind = "off_node_traffic",
                 .severity = Severity::kNote,
                 .message = fmt::format(
                     "{} of the {} sent leave their node; with partners placed together, "
                     "{} would.",
                     format_percent(now / all), format_bytes(all), format_percent(better / all)),
                 .advice = "Try another rank order: srun --distribution, or mpirun --map-by."};
}

bool lists_every_rank(const Profile& profile) {
  std::uint32_t next = 0;
  for (const Rank& rank : profile.ranks()) {
    if (rank.rank() != next++) {
      return false;
    }
  }
  return next == profile.totals().world_size();
}

}  // namespace

std::vector<Finding> find_patterns(const Profile& profile) {
  std::vector<Finding> findings;
  const auto add = [&](std::optional<Finding> finding) {
    if (finding) {
      findings.push_back(std::move(*finding));
    }
  };
  add(find_flood(profile));
  if (lists_every_rank(profile)) {
    add(find_poor_placement(profile));
    add(find_shape(profile));
  }
  return findings;
}

}  // namespace laggard
