#include "reducer/checks/ledger.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <set>

namespace laggard {
namespace {

constexpr int kParts = 3;
constexpr int kCellsInPart = 24;
constexpr int kCells = kParts * kCellsInPart;
constexpr int kFields = 6;

std::uint64_t hash_of(const LedgerEntry& entry) {
  return combine_ids(combine_ids(entry.sender, entry.receiver),
                     combine_ids(entry.lane, entry.communicator));
}

/// Each is multiplied by the surplus, so a cell with one entry divides back into them.
std::array<std::uint64_t, kFields> fields_of(const LedgerEntry& entry) {
  return {1,
          static_cast<std::uint64_t>(entry.sender),
          static_cast<std::uint64_t>(entry.receiver),
          entry.lane,
          entry.communicator,
          hash_of(entry)};
}

std::optional<LedgerEntry> sole_entry_of(const LedgerEvidence& ledger, int cell) {
  const auto sum = [&](int field) { return ledger.sums(cell * kFields + field); };
  const auto surplus = static_cast<std::int64_t>(sum(0));
  if (surplus == 0) {
    return std::nullopt;
  }
  const auto quotient = [&](int field) {
    return static_cast<std::uint32_t>(surplus > 0 ? sum(field) / sum(0) : -sum(field) / -sum(0));
  };
  const LedgerEntry entry{.sender = static_cast<RankId>(quotient(1)),
                          .receiver = static_cast<RankId>(quotient(2)),
                          .lane = quotient(3),
                          .communicator = quotient(4),
                          .surplus = surplus};
  return hash_of(entry) * sum(0) == sum(kFields - 1) ? std::optional(entry) : std::nullopt;
}

}  // namespace

void add_to_ledger(LedgerEvidence& ledger, const LedgerEntry& entry) {
  ledger.mutable_sums()->Resize(kCells * kFields, 0);
  const std::array<std::uint64_t, kFields> fields = fields_of(entry);
  for (int part = 0; part < kParts; ++part) {
    const int cell =
        part * kCellsInPart + static_cast<int>(combine_ids(hash_of(entry), part) % kCellsInPart);
    for (int field = 0; field < kFields; ++field) {
      *ledger.mutable_sums()->Mutable(cell * kFields + field) +=
          fields[field] * static_cast<std::uint64_t>(entry.surplus);
    }
  }
}

Leftovers read_leftovers(LedgerEvidence ledger) {
  ledger.mutable_sums()->Resize(kCells * kFields, 0);
  Leftovers leftovers;
  // Each entry empties a cell, which bounds the loop even on a corrupt table.
  for (int cell = 0; cell < kCells && leftovers.entries.size() < kCells; ++cell) {
    if (std::optional<LedgerEntry> entry = sole_entry_of(ledger, cell)) {
      leftovers.entries.push_back(*entry);
      entry->surplus = static_cast<std::int64_t>(-static_cast<std::uint64_t>(entry->surplus));
      add_to_ledger(ledger, *entry);
      cell = -1;
    }
  }
  std::sort(leftovers.entries.begin(), leftovers.entries.end());
  leftovers.has_more = std::any_of(ledger.sums().begin(), ledger.sums().end(),
                                   [](std::uint64_t sum) { return sum != 0; });
  return leftovers;
}

Leftovers read_unreceived(const LedgerEvidence& messages, const LedgerEvidence& holders) {
  const Leftovers held = read_leftovers(holders);
  std::set<std::uint32_t> held_by_all = {0};
  for (const LedgerEntry& entry : held.entries) {
    if (entry.surplus == entry.lane) {
      held_by_all.insert(entry.communicator);
    }
  }
  Leftovers leftovers = read_leftovers(messages);
  leftovers.has_more &= !held.has_more && held_by_all.size() > held.entries.size();
  std::erase_if(leftovers.entries, [&](const LedgerEntry& entry) {
    return entry.sender != entry.receiver && !held_by_all.contains(entry.communicator);
  });
  // More received than sent means that some send went uncounted, and then nothing is sure.
  const auto is_negative = [](const LedgerEntry& entry) { return entry.surplus < 0; };
  return std::ranges::any_of(leftovers.entries, is_negative) ? Leftovers{} : leftovers;
}

}  // namespace laggard
