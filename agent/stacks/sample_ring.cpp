#include "agent/stacks/sample_ring.hpp"

#include <algorithm>
#include <bit>
#include <csignal>

namespace laggard {
namespace {

using stacks::kRecordWords;
using stacks::kRingWords;
using stacks::SampleRecord;

static_assert(stacks::kCounterSlots == kMaxCounters);

SampleRecord record_at(const stacks::ThreadArea& area, std::uint64_t position) {
  std::array<std::uint64_t, kRecordWords> words{};
  for (std::uint64_t& word : words) {
    word = area.ring[position++ % kRingWords];
  }
  return std::bit_cast<SampleRecord>(words);
}

bool is_plausible(const SampleRecord& record, Cycles latest) {
  constexpr std::uint64_t kLongestSampleNs = std::uint64_t{86'400} * 1'000'000'000;
  return record.time <= latest && record.cpu_ns < kLongestSampleNs &&
         record.caller_count <= stacks::kMaxFrames && record.is_incomplete <= 1 &&
         record.crash_signal < NSIG && std::ranges::all_of(record.counters, [](float count) {
           return count >= 0 && count < 1e19F;
         });
}

const Callers& callers_of(const SampleRecord& record, const stacks::ThreadArea& area,
                          std::uint64_t position, ProcessModules& modules, PathBuilder& paths) {
  if (const Callers* known = paths.find(record.callers_hash)) {
    return *known;
  }
  std::vector<CodeAddress> frames(record.caller_count);
  for (CodeAddress& frame : frames) {
    frame = modules.code_of(std::bit_cast<stacks::Frame>(area.ring[position++ % kRingWords]));
  }
  return paths.add(record.callers_hash, frames, record.is_incomplete == 0);
}

}  // namespace

bool drain_ring(stacks::ThreadArea& area, const ClockMap& clock, ProcessModules& modules,
                PathBuilder& paths, std::vector<RawSample>& samples) {
  const std::uint64_t end = area.written.load(std::memory_order_acquire);
  std::uint64_t position = area.consumed.load(std::memory_order_relaxed);
  constexpr Cycles kSkewBetweenCores = 1'000'000'000;
  const Cycles latest = read_cycles() + kSkewBetweenCores;
  while (end - position >= kRecordWords && end - position <= kRingWords) {
    const SampleRecord record = record_at(area, position);
    if (!is_plausible(record, latest) || kRecordWords + record.caller_count > end - position) {
      break;
    }
    position += kRecordWords;
    samples.push_back({.time = clock.to_ns(record.time),
                       .duration = static_cast<Nanos>(record.cpu_ns),
                       .place = {record.site, record.region, record.thread},
                       .callers = &callers_of(record, area, position, modules, paths),
                       .leaf = modules.code_of(record.leaf),
                       .counters = record.counters,
                       .crash_signal = record.crash_signal});
    position += record.caller_count;
  }
  area.consumed.store(end, std::memory_order_release);
  return position == end;
}

}  // namespace laggard
