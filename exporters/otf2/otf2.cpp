#include "exporters/otf2/otf2.hpp"

#include <otf2/otf2.h>

#include <map>
#include <memory>
#include <stdexcept>

#include "exporters/common/escape.hpp"
#include "exporters/trace/trace.hpp"

namespace laggard {
namespace {

constexpr const char* kArchiveName = "traces";
constexpr OTF2_AttributeRef kPartnerAttribute = 0;
constexpr OTF2_AttributeRef kCulpritAttribute = 1;
constexpr OTF2_MetricRef kCounterMetric = 0;
constexpr OTF2_SystemTreeNodeRef kMachineNode = 0;

/// Keeps the library's first complaint for our own message, and off the user's terminal.
class Otf2Errors {
 public:
  Otf2Errors() { OTF2_Error_RegisterCallback(remember, this); }
  Otf2Errors(const Otf2Errors&) = delete;
  Otf2Errors& operator=(const Otf2Errors&) = delete;
  ~Otf2Errors() { OTF2_Error_RegisterCallback(nullptr, nullptr); }

  void check(OTF2_ErrorCode code) const {
    if (code != OTF2_SUCCESS || first_ != OTF2_SUCCESS) {
      throw std::runtime_error(std::string("cannot write the OTF2 archive: ") +
                               OTF2_Error_GetDescription(first_ != OTF2_SUCCESS ? first_ : code));
    }
  }

  template <typename Handle>
  Handle* check(Handle* handle) const {
    check(handle != nullptr ? OTF2_SUCCESS : OTF2_ERROR_INVALID);
    return handle;
  }

 private:
  static OTF2_ErrorCode remember(void* self, const char*, std::uint64_t, const char*,
                                 OTF2_ErrorCode code, const char*, va_list) {
    OTF2_ErrorCode& first = static_cast<Otf2Errors*>(self)->first_;
    if (first == OTF2_SUCCESS && code > OTF2_SUCCESS) {
      first = code;
    }
    return code;
  }

  OTF2_ErrorCode first_ = OTF2_SUCCESS;
};

OTF2_FlushType always_flush(void*, OTF2_FileType, OTF2_LocationRef, void*, bool) {
  return OTF2_FLUSH;
}

// Calls whose status is not checked at once report to Otf2Errors, and the next check throws.
class Otf2Writer {
 public:
  Otf2Writer(const Trace& trace, const std::filesystem::path& folder)
      : trace_(&trace),
        archive_(errors_.check(OTF2_Archive_Open(folder.c_str(), kArchiveName, OTF2_FILEMODE_WRITE,
                                                 OTF2_CHUNK_SIZE_MIN, OTF2_CHUNK_SIZE_MIN,
                                                 OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE))) {}

  void write() {
    static constexpr OTF2_FlushCallbacks kFlushing{always_flush, nullptr};
    OTF2_Archive* const archive = archive_.get();
    OTF2_Archive_SetFlushCallbacks(archive, &kFlushing, nullptr);
    errors_.check(OTF2_Archive_SetSerialCollectiveCallbacks(archive));
    OTF2_Archive_SetCreator(archive, "Laggard");
    OTF2_Archive_SetDescription(archive,
                                "A sampled timeline: outside its episodes, the order of regions "
                                "within a bin is arbitrary.");

    errors_.check(OTF2_Archive_OpenEvtFiles(archive));
    errors_.check(OTF2_Archive_OpenDefFiles(archive));
    std::vector<std::uint64_t> event_counts;
    for (OTF2_LocationRef location = 0; location < trace_->lanes.size(); ++location) {
      event_counts.push_back(write_events(location));
      // Readers expect this file, though it is empty.
      OTF2_Archive_CloseDefWriter(archive,
                                  errors_.check(OTF2_Archive_GetDefWriter(archive, location)));
    }
    OTF2_Archive_CloseEvtFiles(archive);
    OTF2_Archive_CloseDefFiles(archive);

    definitions_ = errors_.check(OTF2_Archive_GetGlobalDefWriter(archive));
    const BinGrid& grid = trace_->grid;
    OTF2_GlobalDefWriter_WriteClockProperties(definitions_, to_nanos(1), grid.start(),
                                              grid.end() - grid.start(), grid.start());
    define_regions();
    define_counters();
    define_locations(event_counts);
    errors_.check(OTF2_Archive_Close(archive_.release()));
  }

 private:
  std::uint64_t write_events(OTF2_LocationRef location) {
    const TraceLane& lane = trace_->lanes[location];
    OTF2_EvtWriter* const writer =
        errors_.check(OTF2_Archive_GetEvtWriter(archive_.get(), location));
    const std::unique_ptr<OTF2_AttributeList, decltype(&OTF2_AttributeList_Delete)> attributes(
        errors_.check(OTF2_AttributeList_New()), OTF2_AttributeList_Delete);

    const std::size_t counters = lane.counter_rates.size();
    const std::vector<OTF2_Type> types(counters, OTF2_TYPE_DOUBLE);
    std::vector<OTF2_MetricValue> totals(counters, OTF2_MetricValue{.floating_point = 0});
    const BinGrid& grid = trace_->grid;
    std::size_t edge = 0;
    const auto write_counters_until = [&](Nanos time) {
      for (; counters > 0 && edge <= grid.count && grid.start_of(edge) <= time; ++edge) {
        for (std::size_t counter = 0; edge > 0 && counter < counters; ++counter) {
          totals[counter].floating_point +=
              lane.counter_rates[counter][edge - 1] * to_seconds(grid.width());
        }
        OTF2_EvtWriter_Metric(writer, nullptr, grid.start_of(edge), kCounterMetric, counters,
                              types.data(), totals.data());
      }
    };

    for (const TraceSlice& slice : lane.slices) {
      write_counters_until(slice.start);
      if (slice.partner != kNoRank) {
        OTF2_AttributeList_AddInt32(attributes.get(), kPartnerAttribute, slice.partner);
      }
      if (slice.culprit != kNoRank) {
        OTF2_AttributeList_AddInt32(attributes.get(), kCulpritAttribute, slice.culprit);
      }
      OTF2_EvtWriter_Enter(writer, attributes.get(), slice.start, slice.region);
      write_counters_until(slice.end);
      OTF2_EvtWriter_Leave(writer, nullptr, slice.end, slice.region);
    }
    write_counters_until(grid.end());
    std::uint64_t count = 0;
    OTF2_EvtWriter_GetNumberOfEvents(writer, &count);
    errors_.check(OTF2_Archive_CloseEvtWriter(archive_.get(), writer));
    return count;
  }

  OTF2_StringRef text(std::string string) {
    // A definition must fit in one chunk.
    string = clip(string, OTF2_CHUNK_SIZE_MIN / 8);
    const auto [entry, is_new] = texts_.try_emplace(string, texts_.size());
    if (is_new) {
      OTF2_GlobalDefWriter_WriteString(definitions_, entry->second, string.c_str());
    }
    return entry->second;
  }

  void define_regions() {
    const OTF2_StringRef none = text("");
    for (OTF2_RegionRef id = 0; id < trace_->regions.size(); ++id) {
      const auto& [name, layer] = trace_->regions[id];
      const bool is_mpi = layer != kComputingLayer && layer != kRuntimeLayer;
      OTF2_GlobalDefWriter_WriteRegion(
          definitions_, id, text(name), text(name), none, OTF2_REGION_ROLE_FUNCTION,
          is_mpi ? OTF2_PARADIGM_MPI : OTF2_PARADIGM_SAMPLING, OTF2_REGION_FLAG_NONE, none, 0, 0);
    }
    OTF2_GlobalDefWriter_WriteAttribute(definitions_, kPartnerAttribute, text("waited_for"), none,
                                        OTF2_TYPE_INT32);
    OTF2_GlobalDefWriter_WriteAttribute(definitions_, kCulpritAttribute, text("culprit"), none,
                                        OTF2_TYPE_INT32);
  }

  void define_counters() {
    std::vector<OTF2_MetricMemberRef> members;
    for (const std::string& name : trace_->counters) {
      members.push_back(members.size());
      OTF2_GlobalDefWriter_WriteMetricMember(
          definitions_, members.back(), text(name), text("outside MPI"), OTF2_METRIC_TYPE_PAPI,
          OTF2_METRIC_ACCUMULATED_START, OTF2_TYPE_DOUBLE, OTF2_BASE_DECIMAL, 0, text("#"));
    }
    if (!members.empty()) {
      OTF2_GlobalDefWriter_WriteMetricClass(definitions_, kCounterMetric, members.size(),
                                            members.data(), OTF2_METRIC_ASYNCHRONOUS,
                                            OTF2_RECORDER_KIND_CPU);
    }
  }

  void define_locations(const std::vector<std::uint64_t>& event_counts) {
    OTF2_GlobalDefWriter_WriteSystemTreeNode(definitions_, kMachineNode, text(trace_->title),
                                             text("machine"), OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    std::map<std::string, OTF2_SystemTreeNodeRef> nodes{{"", kMachineNode}};
    for (OTF2_LocationGroupRef id = 0; id < trace_->lanes.size(); ++id) {
      const TraceLane& lane = trace_->lanes[id];
      const auto [node, is_new] = nodes.try_emplace(lane.host, nodes.size());
      if (is_new) {
        OTF2_GlobalDefWriter_WriteSystemTreeNode(definitions_, node->second, text(lane.host),
                                                 text("node"), kMachineNode);
      }
      OTF2_GlobalDefWriter_WriteLocationGroup(definitions_, id, text(lane.name),
                                              OTF2_LOCATION_GROUP_TYPE_PROCESS, node->second,
                                              OTF2_UNDEFINED_LOCATION_GROUP);
      OTF2_GlobalDefWriter_WriteLocation(definitions_, id, text(lane.name),
                                         OTF2_LOCATION_TYPE_CPU_THREAD, event_counts[id], id);
    }
  }

  const Trace* trace_;
  Otf2Errors errors_;
  std::unique_ptr<OTF2_Archive, decltype([](OTF2_Archive* open) { OTF2_Archive_Close(open); })>
      archive_;
  OTF2_GlobalDefWriter* definitions_ = nullptr;
  std::map<std::string, OTF2_StringRef> texts_;
};

}  // namespace

void write_otf2(const Profile& profile, const std::filesystem::path& folder) {
  const Trace trace = trace_of(profile);
  std::filesystem::create_directories(folder);
  if (std::filesystem::exists(folder / kArchiveName) ||
      std::filesystem::exists(folder / "traces.otf2")) {
    throw std::runtime_error(folder.string() + " already holds a trace");
  }
  Otf2Writer(trace, folder).write();
}

}  // namespace laggard
