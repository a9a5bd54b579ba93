#include "agent/stacks/process_modules.hpp"

#include <algorithm>

namespace laggard {

void ProcessModules::refresh() {
  const std::size_t count =
      std::min<std::size_t>(table_.count.load(std::memory_order_acquire), stacks::kMaxModules);
  mappings_.resize(std::max(count, mappings_.size()));
  for (std::size_t index = 0; index < count; ++index) {
    if (mappings_[index].end != 0) {
      continue;
    }
    const stacks::ModuleEntry& entry = table_.entries[index];
    if (const std::uint64_t end = entry.end.load(std::memory_order_acquire); end != 0) {
      const std::string path(entry.path.begin(), std::ranges::find(entry.path, '\0'));
      mappings_[index] = {modules_.find_or_add(path, entry.build_id, pid_), entry.start, end,
                          entry.bias, entry.unwind_table};
    }
  }
}

CodeAddress ProcessModules::code_of(stacks::Frame frame) {
  if (frame.module >= stacks::kMaxModules) {
    return {};
  }
  if (frame.module >= mappings_.size() || mappings_[frame.module].end == 0) {
    refresh();
  }
  return {frame.module < mappings_.size() ? mappings_[frame.module].module : nullptr,
          frame.address};
}

const ProcessModules::Mapping* ProcessModules::mapping_at(std::uint64_t address) const {
  const auto found =
      std::find_if(mappings_.rbegin(), mappings_.rend(), [&](const Mapping& mapping) {
        return address >= mapping.start && address < mapping.end && mapping.module != nullptr;
      });
  return found == mappings_.rend() ? nullptr : &*found;
}

}  // namespace laggard
