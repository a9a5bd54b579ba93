#include "reducer/checks/shapes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <iterator>
#include <utility>

namespace laggard {
namespace {

constexpr RankId kFewestRanks = 3;
constexpr RankId kRanksToScore = 64;
constexpr double kLeastFit = 0.75;

struct Template {
  std::string name;
  std::function<RankSet(RankId)> neighbours_of;
};

void sort_unique(RankSet& ranks) {
  std::ranges::sort(ranks);
  ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
}

RankSet expected_of(const Template& shape, RankId rank, RankId size) {
  RankSet ranks = shape.neighbours_of(rank);
  std::erase_if(ranks, [&](RankId other) { return other == rank || other < 0 || other >= size; });
  sort_unique(ranks);
  return ranks;
}

struct Grid {
  std::array<RankId, 3> extent;  ///< the first varies fastest with the rank
  bool wraps;
  bool has_corners;

  RankSet operator()(RankId rank) const {
    RankSet neighbours;
    for (int direction = 0; direction < 27; ++direction) {
      RankId neighbour = 0;
      int axes_moved = 0;
      bool is_inside = true;
      for (RankId axis = 0, stride = 1, steps = direction; axis < 3;
           stride *= extent[axis++], steps /= 3) {
        const RankId step = steps % 3 - 1;
        const RankId place = rank / stride % extent[axis] + step;
        axes_moved += step != 0 ? 1 : 0;
        is_inside &= wraps || (place >= 0 && place < extent[axis]);
        neighbour += (place + extent[axis]) % extent[axis] * stride;
      }
      if (is_inside && (has_corners || axes_moved == 1)) {
        neighbours.push_back(neighbour);
      }
    }
    return neighbours;
  }
};

void add_halos(RankId size, bool has_depth, std::vector<Template>& templates) {
  for (RankId width = 2; 2 * width <= size; ++width) {
    for (RankId height = 2; size % width == 0 && width * height <= size; ++height) {
      const RankId depth = size / (width * height);
      if (width * height * depth != size || (depth > 1) != has_depth) {
        continue;
      }
      const std::string name =
          has_depth ? fmt::format("a 3-D halo of {} x {} x {} ranks", depth, height, width)
                    : fmt::format("a 2-D halo of {} x {} ranks", height, width);
      for (const int form : {0, 1, 2, 3}) {
        templates.push_back({name, Grid{{width, height, depth}, (form & 1) != 0, form > 1}});
      }
    }
  }
}

RankSet everyone(RankId size) {
  RankSet ranks(size);
  std::ranges::generate(ranks, [next = 0]() mutable { return next++; });
  return ranks;
}

RankSet butterfly_partners(RankId rank, RankId size) {
  RankSet partners;
  for (RankId bit = 1; bit < size; bit *= 2) {
    partners.push_back(rank ^ bit);
  }
  return partners;
}

/// A child is its parent with one more bit set, below or above all of the parent's.
RankSet binomial_relatives(RankId rank, RankId size, bool grows_upward) {
  RankSet relatives = butterfly_partners(rank, size);
  std::erase_if(relatives, [&](RankId other) {
    const auto child = static_cast<unsigned>(std::max(rank, other));
    const unsigned last_bit = grows_upward ? std::bit_floor(child) : child & -child;
    return static_cast<unsigned>(rank ^ other) != last_bit;
  });
  return relatives;
}

/// Where several fit equally, as small ones do, the first is named.
std::vector<Template> templates_for(RankId size, RankId hub) {
  std::vector<Template> templates = {
      {"a ring", Grid{{size, 1, 1}, true, false}},
      {"a chain (a 1-D halo)", Grid{{size, 1, 1}, false, false}},
      {"all-to-all", [=](RankId) { return everyone(size); }},
      {fmt::format("a master, rank {}, and its workers", hub),
       [=](RankId rank) { return rank == hub ? everyone(size) : RankSet{hub}; }}};
  if (size > 4 && std::has_single_bit(static_cast<unsigned>(size))) {
    templates.push_back(
        {size == 8 ? "a butterfly, or a 3-D halo of 2 x 2 x 2 ranks" : "a butterfly",
         [=](RankId rank) { return butterfly_partners(rank, size); }});
  }
  add_halos(size, false, templates);
  add_halos(size, true, templates);
  templates.push_back({"a binary tree", [](RankId rank) {
                         return RankSet{(rank - 1) / 2, 2 * rank + 1, 2 * rank + 2};
                       }});
  for (const bool grows_upward : {false, true}) {
    templates.push_back({"a binomial tree", [=](RankId rank) {
                           return binomial_relatives(rank, size, grows_upward);
                         }});
  }
  return templates;
}

/// The links that a shape and the job share, over those that either has, on a sample of ranks.
double fit_of(const Template& shape, const std::vector<RankSet>& links) {
  const auto size = static_cast<RankId>(links.size());
  const RankId scored = std::min(size, kRanksToScore);
  std::size_t shared = 0;
  std::size_t either = 0;
  for (RankId index = 0; index < scored; ++index) {
    // An even stride would see only one face of a grid.
    const RankId rank = size == scored ? index : static_cast<RankId>(combine_ids(index, 0) % size);
    const RankSet expected = expected_of(shape, rank, size);
    RankSet both;
    std::ranges::set_intersection(expected, links[rank], std::back_inserter(both));
    shared += both.size();
    either += expected.size() + links[rank].size() - both.size();
  }
  return either == 0 ? 0 : static_cast<double>(shared) / static_cast<double>(either);
}

}  // namespace

std::optional<Shape> recognise_shape(const std::vector<RankSet>& targets) {
  const auto size = static_cast<RankId>(targets.size());
  if (size < kFewestRanks) {
    return std::nullopt;
  }
  std::vector<RankSet> links = targets;
  for (RankId rank = 0; rank < size; ++rank) {
    for (const RankId target : targets[rank]) {
      links[target].push_back(rank);
    }
  }
  std::ranges::for_each(links, sort_unique);
  const auto hub =
      static_cast<RankId>(std::ranges::max_element(links, {}, &RankSet::size) - links.begin());

  const std::vector<Template> templates = templates_for(size, hub);
  const Template* best = nullptr;
  double best_fit = 0;
  for (const Template& shape : templates) {
    if (const double fit = fit_of(shape, links); fit > best_fit) {
      best = &shape;
      best_fit = fit;
    }
  }
  if (best_fit < kLeastFit) {
    return std::nullopt;
  }
  Shape shape{.name = best->name, .breakers = {}};
  for (RankId rank = 0; rank < size; ++rank) {
    const RankSet expected = expected_of(*best, rank, size);
    if (!std::ranges::includes(expected, targets[rank]) ||
        !std::ranges::includes(links[rank], expected)) {
      shape.breakers.push_back(rank);
    }
  }
  return 2 * shape.breakers.size() > targets.size() ? std::nullopt : std::optional(shape);
}

}  // namespace laggard
