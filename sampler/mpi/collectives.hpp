#pragma once

// The actions of collectives. After one is made, `begin` is told the volume of its data.

#include <cstdint>

#include "sampler/mpi/point_to_point.hpp"

namespace laggard::mpi::inline LAGGARD_FLAVOUR {

/// Who waits for whom.
enum class Flow : std::uint8_t {
  barrier,
  all_to_all,
  from_root,
  to_root,
  scan,
  neighbours,
  finalize,
  window,
};

struct Volume {
  std::uint64_t bytes = 0;
  std::uint64_t agreed_bytes = 0;  ///< what all members must pass alike, if anything
};

inline Volume equal(Data block, int blocks = 1) {
  const std::uint64_t bytes = block.bytes();
  return {bytes * blocks, bytes};
}

inline Volume varied(Data data) {
  return {data.bytes(), 0};
}

/// The block that the member sends, which with MPI_IN_PLACE the other arguments describe.
inline Data unless_in_place(const void* buffer, Data own, Data in_place) {
  return buffer == MPI_IN_PLACE ? in_place : own;
}

template <typename Count>
MPI_Count count_at(const Count* counts, int index) {
  return counts == nullptr ? 0 : counts[index];
}

template <typename Count>
Volume summed(const Count* counts, MPI_Datatype type, int blocks) {
  MPI_Count total = 0;
  for (int index = 0; index < blocks; ++index) {
    total += count_at(counts, index);
  }
  return varied({total, type});
}

template <typename Count>
Volume summed(const Count* counts, const MPI_Datatype* types, int blocks) {
  Volume volume;
  for (int index = 0; index < blocks && types != nullptr; ++index) {
    volume.bytes += bytes_of(count_at(counts, index), types[index]);
  }
  return volume;
}

class Collective {
 public:
  Collective(Origin origin, MPI_Comm communicator, Flow flow, int root, MPI_Op reduction)
      : Collective(origin, team_of(communicator), flow, root, reduction) {}

  [[nodiscard]] const Communicator& team() const { return team_; }

  /// MPI ignores the data arguments of the root's group in an intercommunicator.
  [[nodiscard]] bool has_volume() const { return !has_root() || root_ >= 0; }

  void begin(Volume volume) { number_and_begin(volume, 1); }

  void finish(int result) {
    call_.end();
    settle(result);
  }

 protected:
  void number_and_begin(Volume volume, std::uint8_t awaited_operations) {
    bytes_ = volume.bytes;
    checks::CollectiveLog* const log = collective_logs[channel_.latest.communicator];
    if (log != nullptr && flow_ != Flow::neighbours) {
      checks::note_collective(*log, family_, has_root() ? root_ : -1, reduction_,
                              volume.agreed_bytes, caller_at(call_.site()));
    }
    post(call_.thread(), channel_, call_.enter(), segment::kNoTag, call_.operation());
    apply_flow(call_.operation());
    call_.begin({.operations = awaited_operations});
  }

  void settle(int result) {
    if (result == MPI_SUCCESS) [[likely]] {
      call_.add_bytes(bytes_);
    } else {
      spoil(call_.operation());
    }
  }

  /// The same on all members, for what this collective makes; 0 if the communicator has no id.
  [[nodiscard]] std::uint64_t offspring_id() const {
    const Operation& operation = call_.operation();
    return operation.awaits == Awaits::unknown ? 0 : mix_ids(team_.id, operation.number);
  }

  Communicator& team_;
  Call call_;
  std::uint64_t bytes_ = 0;

 private:
  // The team is looked up before the clock is read, so that its cache misses overlap the reading.
  Collective(Origin origin, Team team, Flow flow, int root, MPI_Op reduction)
      : team_(team.communicator),
        call_(origin),
        channel_(team.channel),
        family_(origin.kind->family),
        flow_(flow),
        root_(root),
        reduction_(reduction) {
    if (flow == Flow::neighbours && team_.knows_neighbours == 0) {
      find_neighbours(team_);
    }
  }

  [[nodiscard]] bool has_root() const { return flow_ == Flow::from_root || flow_ == Flow::to_root; }

  [[nodiscard]] Awaits awaits() const {
    const bool is_root = team_.is_inter != 0 ? root_ == MPI_ROOT : root_ == team_.rank;
    switch (flow_) {
      case Flow::from_root:
        return is_root || root_ < 0 ? Awaits::nobody : Awaits::root;
      case Flow::to_root:
        return is_root ? Awaits::all_members : Awaits::nobody;
      case Flow::scan:
        return team_.rank == 0 ? Awaits::nobody : Awaits::lower_members;
      case Flow::neighbours:
        return Awaits::neighbours;
      default:
        return Awaits::all_members;
    }
  }

  void apply_flow(Operation& operation) const {
    constexpr std::array kWaits = {Wait::at_barrier,   Wait::at_nxn,     Wait::late_broadcast,
                                   Wait::early_reduce, Wait::early_scan, Wait::at_nxn,
                                   Wait::at_finalize,  Wait::at_window};
    operation.wait = kWaits[static_cast<std::size_t>(flow_)];
    if (operation.awaits == Awaits::all_members) {
      operation.awaits = awaits();
      if (flow_ == Flow::from_root) {
        operation.partner = world_rank(team_, root_);
      }
    }
  }

  Channel& channel_;
  std::uint16_t family_;
  Flow flow_;
  int root_;
  MPI_Op reduction_;
};

class StartCollective : public Collective {
 public:
  StartCollective(Origin origin, MPI_Comm communicator, Flow flow, int root, MPI_Op reduction,
                  MPI_Request* request)
      : Collective(origin, communicator, flow, root, reduction), request_(request) {}

  void begin(Volume volume) { number_and_begin(volume, 0); }

  void finish(int result) {
    if (result == MPI_SUCCESS) {
      track(call_, *request_, Request::Kind::plain, call_.operation());
    }
    Collective::finish(result);
  }

 protected:
  MPI_Request* request_;
};

/// Members may start their persistent collectives in any order, so each has a channel of its own.
class PrepareCollective : public StartCollective {
 public:
  using StartCollective::StartCollective;
  void finish(int result);
};

enum class Members : std::uint8_t { same, chosen };

/// For a constructor that is collective over the parent.
class Derive : public Collective {
 public:
  Derive(Origin origin, MPI_Comm parent, Members members, const MPI_Comm* made);
  void finish(int result);

 private:
  Members members_;
  const MPI_Comm* made_;
};

class StartDuplicate : public StartCollective {
 public:
  StartDuplicate(Origin origin, MPI_Comm parent, const MPI_Comm* made, MPI_Request* request);
  void finish(int result);

 private:
  const MPI_Comm* made_;
};

enum class Reach : std::uint8_t { world, other_jobs };

/// For a constructor whose members have no communicator in common.
class Assemble {
 public:
  Assemble(Origin origin, Reach reach, const MPI_Comm* made);
  void finish(int result);

 private:
  Call call_;
  Reach reach_;
  const MPI_Comm* made_;
};

}  // namespace laggard::mpi::inline LAGGARD_FLAVOUR
