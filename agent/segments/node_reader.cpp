#include "agent/segments/node_reader.hpp"

#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <boost/interprocess/mapped_region.hpp>
#include <boost/interprocess/shared_memory_object.hpp>
#include <charconv>
#include <csignal>
#include <deque>
#include <vector>

#include "agent/segments/rank_reader.hpp"

namespace laggard {
namespace {

namespace ipc = boost::interprocess;

constexpr const char* kSharedFolder = "/dev/shm";

class OwnedDescriptor {
 public:
  explicit OwnedDescriptor(long number) : number_(static_cast<int>(number)) {}
  ~OwnedDescriptor() { reset(); }
  OwnedDescriptor(const OwnedDescriptor&) = delete;
  OwnedDescriptor& operator=(const OwnedDescriptor&) = delete;

  [[nodiscard]] int number() const { return number_; }
  void reset() {
    if (number_ >= 0) {
      close(std::exchange(number_, -1));
    }
  }

 private:
  int number_;
};

struct AttachedRank {
  AttachedRank(ipc::mapped_region mapping, pid_t process_id, Names& names, NodeStacks& stacks)
      : region(std::move(mapping)),
        shared(*static_cast<segment::Segment*>(region.get_address())),
        pid(process_id),
        process(syscall(SYS_pidfd_open, pid, 0)),
        reader(shared, pid, names, stacks) {}

  void note_end() {
    gone_since = read_cycles();
    process.reset();
  }

  ipc::mapped_region region;
  segment::Segment& shared;
  pid_t pid;
  OwnedDescriptor process;
  RankReader reader;
  std::optional<Cycles> gone_since;
  std::optional<std::size_t> observation;
};

/// Maps a finished segment of this user's, and takes it into the agent's custody.
std::optional<ipc::mapped_region> take_segment(const std::string& name) {
  try {
    const ipc::shared_memory_object object(ipc::open_only, name.c_str(), ipc::read_write);
    struct stat status {};
    if (fstat(object.get_mapping_handle().handle, &status) != 0 || status.st_uid != geteuid() ||
        !S_ISREG(status.st_mode) || status.st_size != sizeof(segment::Segment) ||
        status.st_blocks == 0) {
      return std::nullopt;
    }
    ipc::mapped_region region(object, ipc::read_write);
    segment::Header& header = static_cast<segment::Segment*>(region.get_address())->header;
    auto custody = segment::Custody::open;
    if (segment::peek(header.magic) != segment::kMagic ||
        !std::atomic_ref(header.custody)
             .compare_exchange_strong(custody, segment::Custody::agent)) {
      return std::nullopt;
    }
    // Without a name, it cannot outlive the rank and the agent, however they end.
    ipc::shared_memory_object::remove(name.c_str());
    return region;
  } catch (const ipc::interprocess_exception&) {
    return std::nullopt;
  }
}

}  // namespace

struct NodeReader::State {
  State(const std::string& run_id, Names& node_names, const std::filesystem::path& runtime_table)
      : prefix(segment::name_prefix(run_id)), names(node_names), stacks(names, runtime_table) {
    // A rank touches its segment once it is ready.
    is_watching = inotify_add_watch(arrivals.number(), kSharedFolder, IN_ATTRIB) >= 0 &&
                  wake_on(arrivals.number(), nullptr);
  }

  bool wake_on(int descriptor, AttachedRank* rank) const {
    epoll_event event{.events = EPOLLIN, .data = {.ptr = rank}};
    return epoll_ctl(wakes.number(), EPOLL_CTL_ADD, descriptor, &event) == 0;
  }

  [[nodiscard]] std::vector<std::string> names_in_folder() const {
    std::vector<std::string> found;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(kSharedFolder, error), end;
         !error && entry != end; entry.increment(error)) {
      if (std::string name = entry->path().filename(); name.starts_with(prefix)) {
        found.push_back(std::move(name));
      }
    }
    return found;
  }

  void attach(const std::string& name) {
    pid_t pid = 0;
    const char* const end = name.data() + name.size();
    if (std::from_chars(name.data() + prefix.size(), end, pid).ptr != end || pid <= 0) {
      return;
    }
    if (std::optional<ipc::mapped_region> region = take_segment(name)) {
      AttachedRank& rank = ranks.emplace_back(std::move(*region), pid, names, stacks);
      if (!wake_on(rank.process.number(), &rank)) {
        rank.process.reset();
      }
      instruct(rank);
    }
  }

  void instruct(AttachedRank& rank) const {
    rank.shared.header.schedule.write(schedule);
    segment::publish(rank.shared.header.load_balance, load_balance);
  }

  /// Empties the queue, and returns whether it may have told of a new segment.
  [[nodiscard]] bool take_arrivals() const {
    bool may_have_arrived = false;
    alignas(inotify_event) std::array<char, 4096> events;
    for (ssize_t bytes = 0; (bytes = ::read(arrivals.number(), &events, sizeof events)) > 0;) {
      for (const char* next = events.data(); next < events.data() + bytes;) {
        const auto& event = *reinterpret_cast<const inotify_event*>(next);
        may_have_arrived =
            may_have_arrived || event.len == 0 || std::string_view(event.name).starts_with(prefix);
        next += sizeof event + event.len;
      }
    }
    return may_have_arrived;
  }

  std::string prefix;
  Names& names;
  NodeStacks stacks;
  OwnedDescriptor wakes{epoll_create1(EPOLL_CLOEXEC)};
  OwnedDescriptor arrivals{inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
  bool is_watching = false;
  bool has_searched = false;
  segment::Schedule schedule;
  double load_balance = 0;
  std::deque<AttachedRank> ranks;
  std::vector<Observation> observations;
};

NodeReader::NodeReader(const std::string& run_id, Names& names,
                       const std::filesystem::path& runtime_table)
    : state_(std::make_unique<State>(run_id, names, runtime_table)) {}

NodeReader::~NodeReader() {
  for (const std::string& name : state_->names_in_folder()) {
    ipc::shared_memory_object::remove(name.c_str());
  }
}

int NodeReader::wake_descriptor() const {
  return state_->wakes.number();
}

void NodeReader::discover() {
  State& state = *state_;
  bool should_search = !std::exchange(state.has_searched, true) || !state.is_watching;
  std::array<epoll_event, 64> events;
  for (int count = events.size(); count == std::ssize(events);) {
    count = epoll_wait(state.wakes.number(), events.data(), events.size(), 0);
    for (const epoll_event& event : std::span(events.data(), std::max(count, 0))) {
      if (event.data.ptr != nullptr) {
        static_cast<AttachedRank*>(event.data.ptr)->note_end();
      } else if (state.take_arrivals()) {
        should_search = true;
      }
    }
  }
  if (should_search) {
    for (const std::string& name : state.names_in_folder()) {
      state.attach(name);
    }
  }
  for (AttachedRank& rank : state.ranks) {
    if (!rank.gone_since && rank.process.number() < 0 && kill(rank.pid, 0) != 0) {
      rank.note_end();
    }
  }
}

void NodeReader::publish(const ClockMap& clock, unsigned tick_level, Tick from_tick) {
  state_->schedule.update(clock, tick_level, from_tick);
  for (AttachedRank& rank : state_->ranks) {
    state_->instruct(rank);
  }
}

void NodeReader::publish_load_balance(double ratio) {
  state_->load_balance = ratio;
  for (AttachedRank& rank : state_->ranks) {
    segment::publish(rank.shared.header.load_balance, ratio);
  }
}

void NodeReader::read(bool want_detail) {
  State& state = *state_;
  if (!state.schedule.is_set()) {
    return;
  }
  for (AttachedRank& rank : state.ranks) {
    if (!rank.observation) {
      std::optional<Observation> first = rank.reader.introduce(state.schedule.clock);
      if (!first) {
        continue;
      }
      rank.observation = state.observations.size();
      state.observations.push_back(std::move(*first));
    }
    rank.reader.read(state.schedule, rank.gone_since, want_detail,
                     state.observations[rank.observation.value_or(0)]);
  }
}

std::span<const Observation> NodeReader::observations() const {
  return state_->observations;
}

Nanos NodeReader::look_at_blocked_threads() {
  const ClockMap& clock = state_->schedule.clock;
  constexpr Nanos kWhileStarting = to_nanos(0.05);
  Nanos next = kNever;
  for (AttachedRank& rank : state_->ranks) {
    if (state_->schedule.is_set() && !rank.gone_since &&
        segment::peek(rank.shared.header.life) == segment::Life::running) {
      next = std::min(next, rank.reader.look_at_blocked_threads(clock));
    }
  }
  return next == kNever ? kWhileStarting : std::max<Nanos>(next - clock.to_ns(read_cycles()), 0);
}

bool NodeReader::all_ranks_gone() const {
  return !state_->ranks.empty() && std::ranges::all_of(state_->ranks, [](const AttachedRank& rank) {
    return rank.gone_since.has_value();
  });
}

void NodeReader::shed_detail() {
  state_->stacks.shed_detail();
}

void NodeReader::kill_ranks() {
  discover();
  for (const AttachedRank& rank : state_->ranks) {
    // A descriptor cannot come to mean another process, as a number can.
    if (rank.process.number() >= 0) {
      syscall(SYS_pidfd_send_signal, rank.process.number(), SIGKILL, nullptr, 0);
    } else if (!rank.gone_since) {
      kill(rank.pid, SIGKILL);
    }
  }
}

}  // namespace laggard
