#include "agent/checks/board_reader.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

namespace laggard {
namespace {

using checks::CollectiveLog;
using checks::ThreadLevel;

template <std::size_t kSize>
std::string text_of(const std::array<char, kSize>& field) {
  return {field.data(), strnlen(field.data(), kSize)};
}

struct NumberedEntry {
  std::uint64_t number;
  checks::CollectiveEntry entry;
};

/// A signal or a debugger may have caught the rank in a call that was about to return.
bool is_stopped(const std::string& process) {
  std::string line;
  std::getline(std::ifstream(process + "/stat"), line);
  const std::size_t state = line.rfind(')') + 2;
  return state < line.size() && (line[state] == 'T' || line[state] == 't');
}

std::ptrdiff_t count_blocked(const MessageState& messages) {
  return std::ranges::count(messages.calls, false, &OpenCall::is_polling);
}

bool has_thread_that_may_call(const BoardReader::Source& source, const MessageState& messages) {
  if (source.state != RankState::running) {
    return source.state == RankState::finalized &&
           source.board.is_past_callbacks.load(std::memory_order_acquire) == 0;
  }
  const std::ptrdiff_t blocked = count_blocked(messages);
  const std::string process = "/proc/" + std::to_string(source.pid);
  if (blocked == 0 || is_stopped(process)) {
    return true;
  }
  // A program that has used several threads is not taken at its word about the thread level.
  if (const ThreadLevel level = source.board.thread_level.load(std::memory_order_acquire);
      level != ThreadLevel::multiple && source.mpi_threads <= 1) {
    return false;
  }
  std::error_code error;
  std::ptrdiff_t program_threads = 0;
  std::filesystem::directory_iterator task(process + "/task", error);
  for (; !error && task != std::filesystem::directory_iterator(); task.increment(error)) {
    const int thread = std::stoi(task->path().filename());
    program_threads += std::ranges::count(source.board.library_threads, thread) == 0 ? 1 : 0;
  }
  return error || program_threads > blocked;
}

}  // namespace

void BoardReader::read(const Source& source, CheckObservation& into) {
  into.has_thread_that_may_call =
      !source.is_at_rest || has_thread_that_may_call(source, into.messages);
  read_mistakes(source, into);
  read_types(source, into);
  read_collectives(source, into);
  read_steps(source, into);
}

void BoardReader::read_mistakes(const Source& source, CheckObservation& into) {
  into.mistakes.clear();
  for (const checks::Report& report : source.board.reports) {
    const std::uint64_t count = report.count.load(std::memory_order_acquire);
    if (count == 0) {
      break;
    }
    into.mistakes.push_back({.kind = static_cast<int>(report.fault),
                             .site = source.name_site(text_of(report.call), report.caller),
                             .detail = text_of(report.detail),
                             .count = count});
  }
  if (!overlap_ && into.messages.is_exact && count_blocked(into.messages) > 1 &&
      source.board.thread_level.load(std::memory_order_acquire) == ThreadLevel::serialized) {
    overlap_ = {.kind = static_cast<int>(checks::Fault::thread_level),
                .site = into.messages.calls.back().site,
                .detail = checks::kOverlapDetail,
                .count = 1};
  }
  if (overlap_) {
    into.mistakes.push_back(*overlap_);
  }
}

// Only then are the latest collectives wanted, and at each short rest they would fill the tables.
bool BoardReader::has_come_to_a_halt(const Source& source, const MessageState& messages) {
  constexpr std::chrono::seconds kLongWait{2};
  const auto now = std::chrono::steady_clock::now();
  if (messages.calls.empty()) {
    last_unblocked_ = now;
  }
  return source.state != RankState::running || now - last_unblocked_ >= kLongWait;
}

void BoardReader::read_collectives(const Source& source, CheckObservation& into) {
  into.collectives.clear();
  const bool wants_latest = has_come_to_a_halt(source, into.messages);
  const std::size_t logs = std::min<std::size_t>(
      source.board.log_count.load(std::memory_order_acquire), cursors_.size());
  for (std::size_t index = 0; index < logs; ++index) {
    const CollectiveLog& log = source.board.logs[index];
    const std::uint64_t communicator = log.communicator.load(std::memory_order_acquire);
    if (communicator == 0) {
      continue;
    }
    Cursor& cursor = cursors_[index];
    if (cursor.communicator != communicator) {
      cursor = {.communicator = communicator};
    }
    const std::uint64_t count = log.count.load(std::memory_order_acquire);
    const std::uint32_t members = log.members;

    std::vector<NumberedEntry> entries;
    for (std::uint64_t number = 1; number != 0 && number <= count;
         number += number < CollectiveLog::kFirst ? 1 : number) {
      if (number > cursor.kept_up_to) {
        entries.push_back({number, log.kept[CollectiveLog::kept_index(number)]});
      }
    }
    const std::size_t kept = entries.size();
    // The oldest place in the ring is left out, as the rank may be writing the next entry there.
    for (std::uint64_t age = 0; wants_latest && age + 1 < CollectiveLog::kLatest; ++age) {
      const std::uint64_t number = count - age;
      if (age < count && number > cursor.latest_up_to && !CollectiveLog::is_kept(number)) {
        entries.push_back({number, log.latest[number % CollectiveLog::kLatest]});
      }
    }

    std::atomic_thread_fence(std::memory_order_acquire);
    if (log.communicator.load(std::memory_order_relaxed) != communicator) {
      continue;
    }
    cursor.kept_up_to = count;
    if (log.count.load(std::memory_order_relaxed) != count) {
      entries.resize(kept);
    } else if (wants_latest) {
      cursor.latest_up_to = count;
    }
    for (const auto& [number, entry] : entries) {
      const checks::Signature signature = entry.signature;
      const std::string_view call = source.name_call(signature.call);
      const std::size_t operation =
          std::min<std::size_t>(signature.operation, checks::kOperationNames.size() - 1);
      auto element = elements_.extract({communicator, number});
      into.collectives.push_back({.communicator = communicator,
                                  .members = members,
                                  .number = number,
                                  .history = entry.history,
                                  .site = source.name_site(call, entry.caller),
                                  .call = std::string(call),
                                  .operation = checks::kOperationNames[operation],
                                  .root = static_cast<std::int32_t>(signature.root_plus_one) - 1,
                                  .bytes = signature.bytes,
                                  .element = element ? std::move(element.mapped()) : ""});
    }
  }
}

void BoardReader::read_types(const Source& source, CheckObservation& into) {
  into.types.clear();
  const std::size_t count = std::min<std::size_t>(
      source.board.type_use_count.load(std::memory_order_acquire), source.board.type_uses.size());
  for (; types_read_ < count; ++types_read_) {
    const checks::TypeUse& use = source.board.type_uses[types_read_];
    if (use.partner == checks::TypeUse::kAllMembers) {
      elements_[{use.communicator, use.tag}] = text_of(use.element);
      continue;
    }
    into.types.push_back({.communicator = use.communicator,
                          .partner = use.partner,
                          .tag = use.tag,
                          .is_send = use.is_send != 0,
                          .site = source.name_site(text_of(use.call), use.caller),
                          .element = text_of(use.element)});
  }
}

void BoardReader::read_steps(const Source& source, CheckObservation& into) {
  into.steps.clear();
  const std::size_t count =
      std::min<std::size_t>(source.board.order_step_count.load(std::memory_order_acquire),
                            source.board.order_steps.size());
  for (; steps_read_ < count; ++steps_read_) {
    const checks::OrderStep& step = source.board.order_steps[steps_read_];
    into.steps.push_back({.kind = static_cast<int>(step.kind),
                          .communicator = step.communicator,
                          .partner = step.partner,
                          .tag = step.tag,
                          .site = source.name_site(text_of(step.call), step.caller)});
  }
}

}  // namespace laggard
