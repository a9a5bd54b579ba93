#include "reducer/checks/mistakes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "reducer/checks/hang.hpp"
#include "reducer/checks/ledger.hpp"
#include "reducer/checks/unsafe_sends.hpp"
#include "reducer/findings/phrases.hpp"

namespace laggard {
namespace {

constexpr std::size_t kMaxListedLeftovers = 8;
constexpr std::size_t kMaxMismatches = 8;

struct Wording {
  const char* kind;
  Severity severity;
  const char* predicate;  ///< follows the call's place
  const char* advice;
};

/// By Mistake::Kind.
constexpr std::array<Wording, Mistake::Kind_ARRAYSIZE> kWordings = {{
    {"unmatched_receive", Severity::kError, "posted a receive that was never completed",
     "Wait for the request, or cancel it and wait, before MPI_Finalize."},
    {"rejected_call", Severity::kError, "was rejected by MPI", "Check the call's arguments."},
    {"truncation", Severity::kError, "met a message that is longer than its buffer",
     "Make the receive at least as large as the send."},
    {"call_outside_mpi", Severity::kError, "was called while MPI was not running",
     "Call MPI only between MPI_Init and MPI_Finalize; look at destructors and exit handlers."},
    {"thread_level", Severity::kError, "was called beyond the thread level",
     "Ask MPI_Init_thread for the level that the program needs, and check what it provides."},
    {"leaked_request", Severity::kNote, "made a request that was never completed or freed",
     "Wait for it, and free persistent requests with MPI_Request_free."},
    {"leaked_communicator", Severity::kNote, "made a communicator that was never freed",
     "Free it with MPI_Comm_free; MPI allows only a limited number."},
    {"leaked_type", Severity::kNote, "committed a datatype that was never freed",
     "Free it with MPI_Type_free."},
    {"leaked_window", Severity::kNote, "made a window that was never freed",
     "Free it with MPI_Win_free."},
    {"wildcard_race", Severity::kNote, "matched several senders with MPI_ANY_SOURCE",
     "This is a race only if the result depends on the order of arrival."},
    {"invalid_argument", Severity::kError, "has an invalid argument",
     "Check the call's arguments."},
    {"overlapping_buffers", Severity::kError, "uses memory that is already in use",
     "Give each operation in flight its own buffer; use MPI_IN_PLACE in collectives."},
    {"buffer_changed", Severity::kError, "had its send buffer changed before it completed",
     "Wait for the request before writing to the buffer."},
}};

RankSet set_of(const SomeRanks& ranks) {
  return {ranks.lowest().begin(), ranks.lowest().end()};
}

std::string name_some_ranks(const SomeRanks& ranks) {
  return ranks.count() > static_cast<std::uint32_t>(ranks.lowest_size())
             ? count_of(ranks.count(), "rank")
             : name_ranks(set_of(ranks));
}

Finding local_finding(const Mistake& mistake, const Job& job) {
  const Wording& wording = kWordings[mistake.kind()];
  Finding finding{.kind = wording.kind,
                  .severity = wording.severity,
                  .ranks = set_of(mistake.ranks()),
                  .message = fmt::format("{} {}, on {}", describe(mistake.place()),
                                         wording.predicate, name_some_ranks(mistake.ranks())),
                  .advice = wording.advice};
  // Programs try calls to see what the library supports, and handle the refusal.
  if (mistake.kind() == Mistake::REJECTED_CALL && job.state() != Job::FAILED &&
      job.state() != Job::KILLED) {
    finding.severity = Severity::kNote;
  }
  if (mistake.count() > mistake.ranks().count() && mistake.kind() != Mistake::WILDCARD_RACE) {
    finding.message += fmt::format(" ({} times)", mistake.count());
  }
  finding.message += mistake.detail().empty() ? "." : ": " + mistake.detail() + ".";
  return finding;
}

std::string describe_variant(const CollectiveEvidence::Variant& variant) {
  return fmt::format("On {}: {}{}{}{}{}.", name_some_ranks(variant.ranks()),
                     describe(variant.place()),
                     variant.root() < 0 ? "" : fmt::format(", root {}", variant.root()),
                     variant.operation().empty() ? "" : ", " + variant.operation(),
                     variant.bytes() == 0 ? "" : ", " + count_of(variant.bytes(), "byte"),
                     variant.element().empty() ? "" : " of " + variant.element());
}

Finding mismatch_finding(const CollectiveEvidence& collective) {
  constexpr std::array kSubjects = {"", "", "datatype", "operation", "size", "root", "call"};
  const Disagreement disagreement = disagreement_in(collective);
  const std::string group = "a communicator of " + count_of(collective.members(), "rank");
  Finding finding{.kind = "collective_mismatch",
                  .severity = Severity::kError,
                  .advice =
                      "All members must make the same collective calls in the same order, "
                      "with the same root, operation and amount of data."};
  finding.message =
      disagreement == Disagreement::kEarlier
          ? fmt::format(
                "The members of {} disagreed on the call, root, operation or size of a "
                "collective before number {}, which is {}.",
                group, collective.number(), describe(collective.variants(0).place()))
          : fmt::format("The members of {} disagree on the {} of collective number {}, {}.", group,
                        kSubjects[static_cast<std::size_t>(disagreement)], collective.number(),
                        describe(collective.variants(0).place()));
  // With a clear majority, the others are at fault.
  const auto is_majority = [&](const CollectiveEvidence::Variant& variant) {
    return 2 * variant.ranks().count() > collective.members();
  };
  for (const CollectiveEvidence::Variant& variant : collective.variants()) {
    finding.evidence.push_back(disagreement == Disagreement::kEarlier
                                   ? fmt::format("One sequence of collectives is that of {}.",
                                                 name_some_ranks(variant.ranks()))
                                   : describe_variant(variant));
    if (!is_majority(variant)) {
      std::ranges::copy(set_of(variant.ranks()), std::back_inserter(finding.ranks));
    }
  }
  return finding;
}

/// Only a communicator's first mismatch counts, since all later ones may follow from it.
void add_mismatches(const Profile& profile, std::vector<Finding>& findings) {
  std::map<std::uint64_t, const CollectiveEvidence*> first;
  for (const CheckEvidence& evidence : profile.check_evidence()) {
    const CollectiveEvidence& collective = evidence.collective();
    if (disagreement_in(collective) != Disagreement::kNone) {
      const CollectiveEvidence*& known = first[collective.communicator()];
      known = known == nullptr || collective.number() < known->number() ? &collective : known;
    }
  }
  std::size_t listed = 0;
  for (const auto& [communicator, collective] : first) {
    if (listed++ < kMaxMismatches) {
      findings.push_back(mismatch_finding(*collective));
    }
  }
}

const LedgerEvidence& ledger_in(const Profile& profile, RowKey key) {
  const auto& rows = profile.check_evidence();
  const auto row = std::find_if(rows.begin(), rows.end(),
                                [&](const CheckEvidence& each) { return each.id() == key; });
  return row == rows.end() ? LedgerEvidence::default_instance() : row->ledger();
}

void add_unreceived(const Profile& profile, std::vector<Finding>& findings) {
  const LedgerEvidence& ledger = ledger_in(profile, kMessageLedgerKey);
  if (ledger.exact_ranks() != profile.totals().world_size()) {
    return;
  }
  const Leftovers leftovers = read_unreceived(ledger, ledger_in(profile, kHolderLedgerKey));
  if (leftovers.entries.empty() && !leftovers.has_more) {
    return;
  }
  Finding finding{.kind = "unmatched_message",
                  .severity = Severity::kError,
                  .advice = "Receive every message before MPI_Finalize; check tags and ranks."};
  std::uint64_t messages = 0;
  for (const LedgerEntry& entry : leftovers.entries) {
    messages += entry.surplus;
    finding.ranks.push_back(entry.sender);
    finding.ranks.push_back(entry.receiver);
    if (finding.evidence.size() < kMaxListedLeftovers) {
      finding.evidence.push_back(fmt::format(
          "{} from rank {} to rank {}, with tag {} (modulo {}), on {}.",
          count_of(entry.surplus, "message"), entry.sender, entry.receiver, entry.lane,
          ledger.lane_count(),
          entry.communicator == 0 ? "MPI_COMM_WORLD"
                                  : fmt::format("communicator {:06x}", entry.communicator)));
    }
  }
  finding.message =
      leftovers.has_more
          ? "Messages were sent and never received, between too many ranks to list them all."
          : fmt::format("Sent and never received: {}.", count_of(messages, "message"));
  findings.push_back(std::move(finding));
}

/// A received type is wrong if the sender never used one on that channel that could match it.
void add_type_mismatches(const Profile& profile, std::vector<Finding>& findings) {
  std::set<std::string> reported;
  for (const CheckEvidence& evidence : profile.check_evidence()) {
    const TypeEvidence& types = evidence.types();
    for (const TypeEvidence::Use& received : types.received()) {
      const auto may_match = [&](const TypeEvidence::Use& sent) {
        return sent.element().empty() || sent.element() == received.element();
      };
      if (received.element().empty() || types.sent().empty() ||
          std::any_of(types.sent().begin(), types.sent().end(), may_match) ||
          reported.size() >= kMaxMismatches ||
          !reported.insert(describe(received.place())).second) {
        continue;
      }
      findings.push_back(
          {.kind = "type_mismatch",
           .severity = Severity::kError,
           .ranks = {static_cast<RankId>(types.sender()), static_cast<RankId>(types.receiver())},
           .message = fmt::format("{} on rank {} received as {} what {} on rank {} sent as {} "
                                  "(tag {}).",
                                  describe(received.place()), types.receiver(), received.element(),
                                  describe(types.sent(0).place()), types.sender(),
                                  types.sent(0).element(), types.tag()),
           .advice = "Use the same basic types at both ends."});
    }
  }
}

}  // namespace

Disagreement disagreement_in(const CollectiveEvidence& collective) {
  Disagreement gravest = Disagreement::kNone;
  std::string_view element;
  for (const CollectiveEvidence::Variant& variant : collective.variants()) {
    element = element.empty() ? variant.element() : element;
    const CollectiveEvidence::Variant& first = collective.variants(0);
    const auto note = [&](bool differs, Disagreement disagreement) {
      gravest = differs ? std::max(gravest, disagreement) : gravest;
    };
    note(variant.history() != first.history(), Disagreement::kEarlier);
    note(!variant.element().empty() && variant.element() != element, Disagreement::kType);
    note(variant.operation() != first.operation(), Disagreement::kOperation);
    note(variant.bytes() != first.bytes(), Disagreement::kSize);
    note(variant.root() != first.root(), Disagreement::kRoot);
    note(variant.call() != first.call(), Disagreement::kCall);
  }
  return gravest;
}

std::vector<Finding> find_mistakes(const Profile& profile) {
  std::vector<Finding> findings;
  const Totals& totals = profile.totals();
  // A script may have run several jobs, whose ranks cannot be told apart.
  const bool is_one_job = totals.ranks() <= totals.world_size();
  if (is_one_job) {
    add_mismatches(profile, findings);
  }
  for (const Mistake& mistake : profile.mistakes()) {
    if (Mistake::Kind_IsValid(mistake.kind())) {
      findings.push_back(local_finding(mistake, profile.job()));
    }
  }
  if (std::optional<Finding> finding = is_one_job ? find_unsafe_sends(profile) : std::nullopt) {
    findings.push_back(std::move(*finding));
  }
  // Until the end, a node may not yet have told all that its ranks have sent.
  if (is_one_job && totals.ranks_finalized() == totals.world_size()) {
    add_type_mismatches(profile, findings);
    add_unreceived(profile, findings);
  }
  return findings;
}

}  // namespace laggard
