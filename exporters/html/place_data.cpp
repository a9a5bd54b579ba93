#include <algorithm>
#include <span>

#include "exporters/common/escape.hpp"
#include "exporters/html/page_data.hpp"

namespace laggard::page {
namespace {

/// More ranks or nodes than this are drawn in equal runs.
constexpr std::size_t kMaxBlocks = 256;

struct Place {
  std::string label;
  RankSet ranks;
};

class Blocks {
 public:
  explicit Blocks(const std::vector<Place>& places)
      : places_per_block_((places.size() + kMaxBlocks - 1) / kMaxBlocks) {
    for (std::size_t first = 0; first < places.size(); first += places_per_block_) {
      const auto run =
          std::span(places).subspan(first, std::min(places_per_block_, places.size() - first));
      for (const Place& place : run) {
        for (const RankId rank : place.ranks) {
          block_of_rank_[rank] = labels_.size();
        }
      }
      labels_.push_back(run.size() == 1 ? run.front().label
                                        : run.front().label + "–" + run.back().label);
    }
  }

  [[nodiscard]] std::size_t size() const { return labels_.size(); }
  [[nodiscard]] std::size_t places_per_block() const { return places_per_block_; }
  [[nodiscard]] const std::vector<std::string>& labels() const { return labels_; }

  [[nodiscard]] std::optional<std::size_t> block_of(RankId rank) const {
    const auto found = block_of_rank_.find(rank);
    return found == block_of_rank_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  std::size_t places_per_block_;
  std::vector<std::string> labels_;
  std::unordered_map<RankId, std::size_t> block_of_rank_;
};

class Matrix {
 public:
  explicit Matrix(std::size_t size) : size_(size), cells_(size * size) {}

  void add(std::size_t row, std::optional<std::size_t> column, double value) {
    (column ? cells_[row * size_ + *column] : elsewhere_) += value;
  }

  [[nodiscard]] Json data() const {
    std::vector<std::size_t> cells;
    std::vector<double> values;
    for (std::size_t cell = 0; cell < cells_.size(); ++cell) {
      if (cells_[cell] > 0) {
        cells.push_back(cell);
        values.push_back(cells_[cell]);
      }
    }
    Json matrix{{"elsewhere", elsewhere_}};
    matrix["cells"] = cells;
    matrix["values"] = values;
    return matrix;
  }

 private:
  std::size_t size_;
  std::vector<double> cells_;
  double elsewhere_ = 0;
};

Json mean_times(const Analysis& analysis, const Blocks& blocks) {
  struct Sums {
    double ranks = 0;
    double useful = 0;
    double runtime = 0;
    double mpi = 0;
    double waiting = 0;
    double unsplit = 0;
  };
  std::vector<Sums> sums(blocks.size());
  for (const RankSummary& rank : analysis.ranks) {
    if (const auto block = blocks.block_of(rank.rank)) {
      Sums& sum = sums[*block];
      ++sum.ranks;
      sum.useful += rank.useful_seconds;
      sum.runtime += rank.runtime_seconds;
      sum.mpi += rank.mpi_seconds;
      sum.waiting += rank.waits.total;
      sum.unsplit += rank.waits.unattributed;
    }
  }
  Json::array_t times;
  for (const Sums& sum : sums) {
    const double ranks = std::max(sum.ranks, 1.0);
    times.push_back({{"useful", sum.useful / ranks},
                     {"runtime", sum.runtime / ranks},
                     {"waiting", sum.waiting / ranks},
                     {"unsplit", sum.unsplit / ranks},
                     {"transfer", std::max(sum.mpi - sum.waiting - sum.unsplit, 0.0) / ranks}});
  }
  return times;
}

Json block_data(const Profile& profile, const Analysis& analysis, const Blocks& blocks) {
  Matrix bytes(blocks.size());
  Matrix messages(blocks.size());
  Matrix blame(blocks.size());
  for (const Rank& rank : profile.ranks()) {
    const auto row = blocks.block_of(static_cast<RankId>(rank.rank()));
    if (!row) {
      continue;
    }
    for (const Partner& partner : rank.sent_to()) {
      const auto column = blocks.block_of(partner.rank());
      bytes.add(*row, column, partner.bytes());
      messages.add(*row, column, static_cast<double>(partner.messages()));
    }
    // The data of a get flows to the rank that asks for it.
    for (const Partner& partner : rank.got_from()) {
      if (const auto source = blocks.block_of(partner.rank())) {
        bytes.add(*source, row, partner.bytes());
        messages.add(*source, row, static_cast<double>(partner.messages()));
      }
    }
    for (const RankShare& culprit : rank.waited_for()) {
      blame.add(*row, blocks.block_of(static_cast<RankId>(culprit.rank())), culprit.seconds());
    }
  }
  Json data{{"labels", blocks.labels()}, {"perBlock", blocks.places_per_block()}};
  data["times"] = mean_times(analysis, blocks);
  data["bytes"] = bytes.data();
  data["messages"] = messages.data();
  data["blame"] = blame.data();
  return data;
}

}  // namespace

Json place_data(const Profile& profile, const Analysis& analysis) {
  std::vector<Place> ranks;
  ranks.reserve(analysis.ranks.size());
  for (const RankSummary& rank : analysis.ranks) {
    ranks.push_back({std::to_string(rank.rank), {rank.rank}});
  }
  std::vector<Place> nodes;
  Json data{{"hosts", Json::array()}};
  for (const NodeSummary& node : analysis.nodes) {
    nodes.push_back({printable(node.host), node.ranks});
    data["hosts"].push_back({{"name", nodes.back().label}, {"ranks", format_ranks(node.ranks)}});
  }
  data["rank"] = block_data(profile, analysis, Blocks(ranks));
  data["node"] = block_data(profile, analysis, Blocks(nodes));
  return data;
}

}  // namespace laggard::page
