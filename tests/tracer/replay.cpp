// replay FOLDER: prints, as JSON, each rank's exact wait of each kind in the tracer's files.

#include <algorithm>
#include <array>
#include <cstdint>
#include <fstream>
#include <iostream>
#include <limits>
#include <map>
#include <stdexcept>
#include <string>
#include <tuple>
#include <vector>

#include "tests/tracer/trace_format.h"

namespace {

enum Kind { kSender, kReceiver, kBarrier, kNxN, kBroadcast, kReduce, kScan, kFinalize, kKinds };
constexpr std::array<const char*, kKinds> kKindNames = {
    "late_sender",    "late_receiver", "wait_at_barrier", "wait_at_nxn",
    "late_broadcast", "early_reduce",  "early_scan",      "wait_at_finalize"};

/// When the last thing that an operation needs was posted; 0 if it needs nothing.
struct Release {
  std::int64_t time_ns = 0;
  Kind kind = kSender;
};

struct Trace {
  TraceHeader header{};
  std::vector<TraceOperation> operations;
  std::vector<TraceSpan> spans;
  std::vector<Release> releases;  ///< by operation
};

Trace read_trace(const std::string& folder, int rank) {
  const std::string path = folder + "/" + std::to_string(rank) + ".trace";
  std::ifstream file(path, std::ios::binary);
  Trace trace;
  file.read(reinterpret_cast<char*>(&trace.header), sizeof(trace.header));
  const auto read_list = [&](auto& list, std::uint64_t count) {
    list.resize(count);
    file.read(reinterpret_cast<char*>(list.data()), count * sizeof(list[0]));
  };
  read_list(trace.operations, trace.header.operations);
  read_list(trace.spans, trace.header.spans);
  if (!file) {
    throw std::runtime_error("cannot read " + path);
  }
  trace.releases.resize(trace.operations.size());
  return trace;
}

/// Messages on one communicator, between two ranks and with one tag, match in posting order.
void match_messages(std::vector<Trace>& traces) {
  struct Channel {
    std::vector<std::size_t> sends;
    std::size_t received = 0;
  };
  std::map<std::tuple<std::uint64_t, int, int, int>, Channel> channels;
  for (int rank = 0; rank < std::ssize(traces); ++rank) {
    for (std::size_t index = 0; const TraceOperation& send : traces[rank].operations) {
      if (send.type == kTraceSend) {
        channels[{send.communicator, rank, send.peer, send.tag}].sends.push_back(index);
      }
      ++index;
    }
  }
  for (int rank = 0; rank < std::ssize(traces); ++rank) {
    for (std::size_t index = 0; index < traces[rank].operations.size(); ++index) {
      const TraceOperation& receive = traces[rank].operations[index];
      if ((receive.type != kTraceReceive && receive.type != kTraceProbe) || receive.done_ns == 0) {
        continue;
      }
      Channel& channel = channels[{receive.communicator, receive.peer, rank, receive.tag}];
      if (channel.received == channel.sends.size()) {
        throw std::runtime_error("rank " + std::to_string(rank) + " received an unknown message");
      }
      Trace& sender = traces[receive.peer];
      const std::size_t send = channel.sends[channel.received];
      traces[rank].releases[index] = {sender.operations[send].posted_ns, kSender};
      if (receive.type == kTraceReceive) {
        ++channel.received;
        if (receive.posted_ns < sender.operations[send].done_ns) {
          sender.releases[send] = {receive.posted_ns, kReceiver};
        }
      }
    }
  }
}

struct Entry {
  int rank;
  std::size_t operation;
};

Release release_of(const std::vector<Trace>& traces, const std::vector<Entry>& members,
                   const Entry& own) {
  const std::vector<TraceOperation>& operations = traces[own.rank].operations;
  const TraceOperation& collective = operations[own.operation];
  const auto last_entry = [&](auto is_needed) {
    std::int64_t last = 0;
    for (const Entry& member : members) {
      const TraceOperation& other = traces[member.rank].operations[member.operation];
      last = is_needed(member.rank, other.tag) ? std::max(last, other.posted_ns) : last;
    }
    return last;
  };
  const auto is_source = [&](int rank, int) {
    for (std::size_t next = own.operation + 1;
         next < operations.size() && operations[next].type == kTraceNeighbour; ++next) {
      if (operations[next].peer == rank) {
        return true;
      }
    }
    return false;
  };
  switch (collective.type) {
    case kTraceOneToAll:
      return {last_entry([&](int rank, int) { return rank == collective.peer; }), kBroadcast};
    case kTraceAllToOne:
      return {last_entry([&](int, int) { return own.rank == collective.peer; }), kReduce};
    case kTraceScan:
      return {last_entry([&](int, int place) { return place < collective.tag; }), kScan};
    case kTraceNeighbourhood:
      return {last_entry(is_source), kNxN};
    default:
      return {last_entry([](int, int) { return true; }),
              collective.type == kTraceBarrier ? kBarrier : kNxN};
  }
}

void match_collectives(std::vector<Trace>& traces) {
  std::map<std::uint64_t, std::vector<std::vector<Entry>>> instances;
  for (int rank = 0; rank < std::ssize(traces); ++rank) {
    std::map<std::uint64_t, std::size_t> seen;
    for (std::size_t index = 0; const TraceOperation& operation : traces[rank].operations) {
      if (operation.type >= kTraceBarrier && operation.type != kTraceNeighbour) {
        auto& list = instances[operation.communicator];
        const std::size_t number = seen[operation.communicator]++;
        list.resize(std::max(list.size(), number + 1));
        list[number].push_back({rank, index});
      }
      ++index;
    }
  }
  for (const auto& [communicator, list] : instances) {
    for (const std::vector<Entry>& members : list) {
      for (const Entry& member : members) {
        traces[member.rank].releases[member.operation] = release_of(traces, members, member);
      }
    }
  }
}

/// For each receive's completion: the earliest send among it and all that completed later.
std::map<std::int64_t, std::int64_t> earliest_sends_from(const Trace& trace) {
  std::map<std::int64_t, std::int64_t> earliest;
  for (std::size_t index = 0; index < trace.operations.size(); ++index) {
    const TraceOperation& receive = trace.operations[index];
    if (receive.type == kTraceReceive && receive.done_ns != 0) {
      const std::int64_t sent_ns = trace.releases[index].time_ns;
      auto& known = earliest.try_emplace(earliest.end(), receive.done_ns, sent_ns)->second;
      known = std::min(known, sent_ns);
    }
  }
  std::int64_t so_far = std::numeric_limits<std::int64_t>::max();
  std::for_each(earliest.rbegin(), earliest.rend(),
                [&](auto& entry) { entry.second = so_far = std::min(so_far, entry.second); });
  return earliest;
}

struct Waits {
  std::array<std::int64_t, kKinds> ns{};
  std::int64_t wrong_order_ns = 0;
};

Waits sum_waits(const Trace& trace) {
  const std::map<std::int64_t, std::int64_t> earliest_sends = earliest_sends_from(trace);
  Waits waits;
  for (std::size_t next = 0; next < trace.spans.size();) {
    const TraceSpan& call = trace.spans[next];
    std::size_t decisive = call.operation;
    for (++next; next < trace.spans.size() && trace.spans[next].starts_call == 0; ++next) {
      const Release& known = trace.releases[decisive];
      const Release& other = trace.releases[trace.spans[next].operation];
      const bool is_later =
          std::tie(other.time_ns, known.kind) > std::tie(known.time_ns, other.kind);
      decisive = is_later != (call.ends_with_any != 0) ? trace.spans[next].operation : decisive;
    }
    const Release& release = trace.releases[decisive];
    const std::int64_t waited =
        std::clamp(release.time_ns, call.enter_ns, call.exit_ns) - call.enter_ns;
    waits.ns[release.kind] += waited;
    const auto later = earliest_sends.upper_bound(trace.operations[decisive].done_ns);
    if (release.kind == kSender && later != earliest_sends.end() &&
        later->second < release.time_ns) {
      waits.wrong_order_ns += waited;
    }
  }
  return waits;
}

void print_json(const std::vector<Trace>& traces) {
  std::int64_t start_ns = traces[0].header.start_ns;
  std::int64_t end_ns = 0;
  for (const Trace& trace : traces) {
    start_ns = std::min(start_ns, trace.header.start_ns);
    end_ns = std::max(end_ns, trace.header.finalize_ns);
  }
  const auto seconds = [](std::int64_t ns) { return std::to_string(ns * 1e-9); };
  std::cout << "{\"elapsed_seconds\": " << seconds(end_ns - start_ns) << ", \"ranks\": [";
  for (std::size_t rank = 0; rank < traces.size(); ++rank) {
    const TraceHeader& header = traces[rank].header;
    Waits waits = sum_waits(traces[rank]);
    waits.ns[kFinalize] = end_ns - header.finalize_ns;
    const int threads = std::max(header.threads, 1);
    std::cout << (rank == 0 ? "" : ",") << "\n  {\"rank\": " << rank << ", \"threads\": " << threads
              << ", \"mpi_seconds\": " << seconds(header.mpi_ns)
              << ", \"wrong_order_seconds\": " << seconds(waits.wrong_order_ns)
              << ", \"wait_seconds\": {";
    for (int kind = 0; kind < kKinds; ++kind) {
      std::cout << (kind == 0 ? "\"" : ", \"") << kKindNames[kind]
                << "\": " << seconds(waits.ns[kind]);
    }
    std::cout << "}}";
  }
  std::cout << "]}\n";
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 2) {
      throw std::runtime_error("usage: replay FOLDER");
    }
    std::vector<Trace> traces;
    do {
      traces.push_back(read_trace(argv[1], static_cast<int>(traces.size())));
    } while (std::ssize(traces) < traces[0].header.world_size);
    match_messages(traces);
    match_collectives(traces);
    print_json(traces);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "replay: " << error.what() << '\n';
    return 1;
  }
}
