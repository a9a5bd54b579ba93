#include "sampler/checks/type_log.hpp"

#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "sampler/checks/reports.hpp"
#include "sampler/runtime/rank.hpp"

namespace laggard::checks::inline LAGGARD_FLAVOUR {
namespace {

constexpr std::size_t kMaxTypedCollectives = 128;
constexpr std::size_t kMaxTypedChannels =
    (std::tuple_size_v<decltype(Board::type_uses)> - kMaxTypedCollectives) / 2;

constinit std::size_t typed_collectives = 0;

/// The elements that are on the board, by direction, communicator, partner and tag.
using KnownElements = std::map<std::tuple<bool, std::uint64_t, int, int>, std::vector<std::string>>;

void publish_use(const Transfer& transfer, std::string_view element) {
  const std::uint32_t index = this_board->type_use_count.load(std::memory_order_relaxed);
  TypeUse& use = this_board->type_uses[index % this_board->type_uses.size()];
  use.communicator = transfer.communicator;
  use.caller = transfer.caller;
  use.partner = transfer.partner;
  use.tag = transfer.tag;
  use.is_send = transfer.is_send ? 1 : 0;
  runtime::copy_text(transfer.call, use.call);
  runtime::copy_text(element, use.element);
  this_board->type_use_count.store(index + 1, std::memory_order_release);
}

}  // namespace

// A channel has room for two entries. A sender's second stands for any type, so the board never
// claims that a type was not sent when it was.
void note_element(const Transfer& transfer) {
  auto& known = lasting<KnownElements>();
  const KnownElements::key_type key{transfer.is_send, transfer.communicator, transfer.partner,
                                    transfer.tag};
  const bool has_room = known.size() < kMaxTypedChannels || known.contains(key);
  if (transfer.partner < 0 || transfer.tag < 0 || transfer.communicator == 0 || !has_room) {
    return;
  }
  std::vector<std::string>& elements = known[key];
  if (elements.size() == 2 || (elements.size() == 1 && elements[0] == transfer.element)) {
    return;
  }
  elements.push_back(transfer.is_send && !elements.empty() ? "" : transfer.element);
  publish_use(transfer, elements.back());
}

void note_collective_element(std::uint64_t communicator, const Data& data) {
  if (communicator == 0 || typed_collectives == kMaxTypedCollectives) {
    return;
  }
  for (const CollectiveLog& log : std::span(this_board->logs).first(this_board->log_count)) {
    if (log.communicator == communicator && log.count < CollectiveLog::kFirst) {
      Transfer use;
      use.communicator = communicator;
      use.partner = TypeUse::kAllMembers;
      use.tag = static_cast<int>(log.count + 1);
      publish_use(use, element_of(data));
      ++typed_collectives;
      return;
    }
  }
}

}  // namespace laggard::checks::inline LAGGARD_FLAVOUR
