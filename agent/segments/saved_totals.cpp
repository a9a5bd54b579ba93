#include "agent/segments/saved_totals.hpp"

#include <sys/mman.h>

#include <fstream>
#include <memory>

#include "agent/segments/rank_reader.hpp"

namespace laggard {
namespace {

using segment::Segment;

struct Unmap {
  void operator()(Segment* segment) const { munmap(segment, sizeof(Segment)); }
};

/// Null unless the file is whole.
std::unique_ptr<Segment, Unmap> restore_segment(const std::filesystem::path& path) {
  void* const zeros = mmap(nullptr, sizeof(Segment), PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (zeros == MAP_FAILED) {
    return nullptr;
  }
  std::unique_ptr<Segment, Unmap> restored(static_cast<Segment*>(zeros));
  std::ifstream file(path, std::ios::binary);
  segment::SavedPart part{};
  while (file.read(reinterpret_cast<char*>(&part), sizeof part)) {
    if (part.offset > sizeof(Segment) || part.bytes > sizeof(Segment) - part.offset) {
      break;
    }
    if (part.bytes == 0) {
      return restored->header.magic == segment::kMagic ? std::move(restored) : nullptr;
    }
    file.read(static_cast<char*>(zeros) + part.offset, static_cast<std::streamsize>(part.bytes));
  }
  return nullptr;
}

}  // namespace

void read_saved_totals(
    const std::filesystem::path& folder, Names& names,
    const std::function<void(const Observation&, const std::string& host)>& take) {
  NodeStacks stacks(names, {});
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const bool is_totals = entry->path().extension() == segment::kSavedTotalsExtension;
    const auto restored = is_totals ? restore_segment(entry->path()) : nullptr;
    if (restored == nullptr) {
      continue;
    }
    const segment::Header& header = restored->header;
    const segment::Instant first = header.created;
    const segment::Instant last = header.saved;
    if (last.cycles <= first.cycles || first.unix_ns <= 0 || last.unix_ns <= first.unix_ns) {
      continue;
    }
    const ClockMap clock{first.cycles, first.unix_ns,
                         static_cast<double>(last.unix_ns - first.unix_ns) /
                             static_cast<double>(last.cycles - first.cycles)};
    RankReader reader(*restored, 0, names, stacks);
    if (std::optional<Observation> observation = reader.introduce(clock)) {
      reader.read_totals(clock, last.cycles, true, *observation);
      reader.read_partners(*observation);
      take(*observation, text_in(header.host));
    }
  }
}

}  // namespace laggard
