#include "reducer/model/check_rows.hpp"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>

namespace laggard {
namespace {

constexpr int kMaxNamedRanks = 64;
constexpr int kMaxVariants = 4;

std::uint32_t lowest_of(const SomeRanks& ranks) {
  return ranks.lowest().empty() ? std::numeric_limits<std::uint32_t>::max() : ranks.lowest(0);
}

void merge_some_ranks(SomeRanks& into, const SomeRanks& from) {
  auto& lowest = *into.mutable_lowest();
  lowest.MergeFrom(from.lowest());
  std::sort(lowest.begin(), lowest.end());
  lowest.Truncate(std::min(lowest.size(), kMaxNamedRanks));
  into.set_count(into.count() + from.count());
}

void merge_variants(CollectiveEvidence& into, const CollectiveEvidence& from) {
  using Variant = CollectiveEvidence::Variant;
  auto& variants = *into.mutable_variants();
  for (const Variant& variant : from.variants()) {
    const auto same = std::find_if(variants.begin(), variants.end(),
                                   [&](const Variant& own) { return own.id() == variant.id(); });
    if (same == variants.end()) {
      *variants.Add() = variant;
      continue;
    }
    if (lowest_of(variant.ranks()) < lowest_of(same->ranks())) {
      *same->mutable_place() = variant.place();
    }
    merge_some_ranks(*same->mutable_ranks(), variant.ranks());
  }
  std::sort(variants.pointer_begin(), variants.pointer_end(),
            [](const Variant* left, const Variant* right) { return left->id() < right->id(); });
  while (variants.size() > kMaxVariants) {
    variants.RemoveLast();
  }
}

void add_ledger(LedgerEvidence& into, const LedgerEvidence& from) {
  into.mutable_sums()->Resize(std::max(into.sums_size(), from.sums_size()), 0);
  for (int index = 0; index < from.sums_size(); ++index) {
    into.set_sums(index, into.sums(index) + from.sums(index));
  }
  into.set_exact_ranks(into.exact_ranks() + from.exact_ranks());
  into.set_lane_count(std::max(into.lane_count(), from.lane_count()));
}

}  // namespace

void merge_row(Mistake& into, const Mistake& from) {
  if (lowest_of(from.ranks()) < lowest_of(into.ranks())) {
    into.set_detail(from.detail());
  }
  merge_some_ranks(*into.mutable_ranks(), from.ranks());
  into.set_count(into.count() + from.count());
}

void merge_row(StuckRank& into, const StuckRank& from) {
  // Two nodes claim one rank only when the job holds several worlds, and then nothing is proven.
  if (from.noticed_ns() > into.noticed_ns()) {
    into = from;
  }
  into.set_is_exact(false);
}

void merge_row(CheckEvidence& into, const CheckEvidence& from) {
  if (into.facts_case() == CheckEvidence::FACTS_NOT_SET) {
    into = from;
  } else if (from.has_collective()) {
    merge_variants(*into.mutable_collective(), from.collective());
  } else if (from.has_types()) {
    // Each end belongs to one rank, so the order of merging cannot show.
    into.mutable_types()->MergeFrom(from.types());
  } else if (from.has_ledger()) {
    add_ledger(*into.mutable_ledger(), from.ledger());
  }
}

}  // namespace laggard
