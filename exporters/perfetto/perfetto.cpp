#include "exporters/perfetto/perfetto.hpp"

#include <unordered_map>

#include "exporters/perfetto/perfetto.pb.h"
#include "exporters/trace/trace.hpp"

namespace laggard {
namespace {

using perfetto::Event;
using perfetto::Packet;

class PerfettoWriter {
 public:
  explicit PerfettoWriter(const Trace& trace) : trace_(&trace), packet_(document_.add_packets()) {
    packet_->set_flags(Packet::STARTS_DICTIONARY);
    for (const TraceRegion& region : trace.regions) {
      add_name(region.name);
    }
    awaited_name_ = add_name("awaited");
    send();

    const std::uint64_t job = add_track(trace.title.empty() ? "job" : trace.title, 0);
    for (const TraceLane& lane : trace.lanes) {
      lane_tracks_.push_back(
          add_track(lane.host.empty() ? lane.name : lane.name + " on " + lane.host, job));
      rank_tracks_[lane.rank] = lane_tracks_.back();
    }
    rank_tracks_.erase(kNoRank);
  }

  std::string write() {
    for (std::size_t index = 0; index < trace_->lanes.size(); ++index) {
      const TraceLane& lane = trace_->lanes[index];
      for (const TraceSlice& slice : lane.slices) {
        add_slice(slice, lane_tracks_[index]);
      }
      for (std::size_t counter = 0; counter < lane.counter_rates.size(); ++counter) {
        add_counter(trace_->counters[counter], lane.counter_rates[counter], lane_tracks_[index]);
      }
    }
    return std::move(bytes_);
  }

 private:
  // Documents of one packet each, end to end, are one document.
  void send() {
    packet_->set_sequence(1);
    document_.AppendToString(&bytes_);
    packet_->Clear();
  }

  std::uint64_t add_name(const std::string& text) {
    perfetto::EventName& name = *packet_->mutable_dictionary()->add_event_names();
    name.set_id(packet_->dictionary().event_names_size());
    name.set_text(text);
    return name.id();
  }

  std::uint64_t add_track(const std::string& name, std::uint64_t parent) {
    perfetto::Track& track = *packet_->mutable_track();
    track.set_id(++tracks_);
    track.set_name(name);
    track.set_place(tracks_);
    if (parent == 0) {
      track.set_child_order(perfetto::Track::BY_PLACE);
    } else {
      track.set_parent(parent);
    }
    send();
    return tracks_;
  }

  Event& start_event(Event::Type type, Nanos time, std::uint64_t track) {
    packet_->set_time_ns(time - trace_->grid.start());
    packet_->set_flags(Packet::NEEDS_DICTIONARY);
    Event& event = *packet_->mutable_event();
    event.set_type(type);
    event.set_track(track);
    return event;
  }

  static void annotate(Event& event, const char* name, RankId rank) {
    if (rank != kNoRank) {
      perfetto::Annotation& annotation = *event.add_annotations();
      annotation.set_name(name);
      annotation.set_number(rank);
    }
  }

  void add_slice(const TraceSlice& slice, std::uint64_t track) {
    const auto culprit_track = rank_tracks_.find(slice.culprit);
    const bool has_arrow = culprit_track != rank_tracks_.end();
    Event& begin = start_event(Event::SLICE_BEGIN, slice.start, track);
    begin.set_name_id(slice.region + 1);
    annotate(begin, "waited_for", slice.partner);
    annotate(begin, "culprit", slice.culprit);
    if (has_arrow) {
      begin.add_starts_flows(++flows_);
    }
    send();
    start_event(Event::SLICE_END, slice.end, track);
    send();
    if (has_arrow) {
      Event& arrival = start_event(Event::INSTANT, slice.end - 1, culprit_track->second);
      arrival.set_name_id(awaited_name_);
      arrival.add_ends_flows(flows_);
      send();
    }
  }

  void add_counter(const std::string& name, const std::vector<double>& rates, std::uint64_t lane) {
    packet_->mutable_track()->mutable_counter()->set_unit("/s");
    const std::uint64_t track = add_track(name, lane);
    for (std::size_t bin = 0; bin <= rates.size(); ++bin) {
      start_event(Event::COUNTER, trace_->grid.start_of(bin), track)
          .set_counter_value(bin < rates.size() ? rates[bin] : 0);
      send();
    }
  }

  const Trace* trace_;
  perfetto::Document document_;
  Packet* packet_;
  std::string bytes_;
  std::int32_t tracks_ = 0;
  std::uint64_t flows_ = 0;
  std::uint64_t awaited_name_ = 0;
  std::vector<std::uint64_t> lane_tracks_;
  std::unordered_map<RankId, std::uint64_t> rank_tracks_;
};

}  // namespace

std::string to_perfetto(const Profile& profile) {
  const Trace trace = trace_of(profile);
  return PerfettoWriter(trace).write();
}

}  // namespace laggard
