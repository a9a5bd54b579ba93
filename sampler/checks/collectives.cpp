#include "sampler/checks/collectives.hpp"

#include <array>
#include <string>
#include <string_view>

#include "sampler/checks/arguments.hpp"
#include "sampler/checks/buffers.hpp"
#include "sampler/checks/messages.hpp"
#include "sampler/checks/reports.hpp"
#include "sampler/checks/type_log.hpp"

namespace laggard::checks::inline LAGGARD_FLAVOUR {
namespace {

enum class Layout { none, one_buffer, reduction, two_buffers };
enum class Users { all, root, others };

struct Collective {
  std::string_view name;
  std::string_view immediate_name;
  Layout layout;
  Users senders = Users::all;  ///< MPI ignores a buffer's arguments on all other ranks
  Users receivers = Users::all;
};

constexpr std::array kCollectives = {
    Collective{"MPI_Barrier", "MPI_Ibarrier", Layout::none},
    Collective{"MPI_Bcast", "MPI_Ibcast", Layout::one_buffer, Users::root, Users::others},
    Collective{"MPI_Reduce", "MPI_Ireduce", Layout::reduction, Users::all, Users::root},
    Collective{"MPI_Allreduce", "MPI_Iallreduce", Layout::reduction},
    Collective{"MPI_Scan", "MPI_Iscan", Layout::reduction},
    Collective{"MPI_Gather", "MPI_Igather", Layout::two_buffers, Users::all, Users::root},
    Collective{"MPI_Scatter", "MPI_Iscatter", Layout::two_buffers, Users::root, Users::all},
    Collective{"MPI_Allgather", "MPI_Iallgather", Layout::two_buffers},
    Collective{"MPI_Alltoall", "MPI_Ialltoall", Layout::two_buffers},
};

struct Buffers {
  std::optional<Data> sent;
  std::optional<Data> received;
};

Buffers buffers_of(const Call& call, const Collective& collective, bool is_root) {
  Buffers buffers;
  if (collective.layout == Layout::reduction) {
    buffers.received = data_at(call, 1);
    buffers.sent = {argument<const void*>(call, 0), buffers.received->count,
                    buffers.received->type};
  } else if (collective.layout != Layout::none) {
    buffers.sent = data_at(call, 0);
    buffers.received = data_at(call, collective.layout == Layout::two_buffers ? 3 : 0);
  }
  const auto drop_if_ignored = [&](std::optional<Data>& data, Users users) {
    if (data &&
        (data->buffer == MPI_IN_PLACE || users == (is_root ? Users::others : Users::root))) {
      data.reset();
    }
  };
  drop_if_ignored(buffers.sent, collective.senders);
  drop_if_ignored(buffers.received, collective.receivers);
  return buffers;
}

/// A rank is among its own partners, so what it sends each must be what it receives from each.
std::string problem_between(const Data& sent, const Data& received) {
  if (size_of(sent) != size_of(received)) {
    return "it sends " + std::to_string(size_of(sent)) + " bytes per rank but receives " +
           std::to_string(size_of(received));
  }
  const std::string sent_element = element_of(sent);
  const std::string received_element = element_of(received);
  if (!sent_element.empty() && !received_element.empty() && sent_element != received_element) {
    return "it sends " + sent_element + " but receives " + received_element;
  }
  return "";
}

std::string check_buffers(const Call& call, const Buffers& buffers) {
  for (const std::optional<Data>* data : {&buffers.sent, &buffers.received}) {
    if (!*data) {
      continue;
    }
    if (std::string problem = problem_with(**data); !problem.empty()) {
      return problem;
    }
    check_overlap(call, bytes_of(**data), data == &buffers.received);
  }
  if (!buffers.sent || !buffers.received) {
    return "";
  }
  if (bytes_of(*buffers.sent).overlaps(bytes_of(*buffers.received))) {
    report(Fault::overlapping_buffers, call.name, call.caller,
           "its send and receive buffers overlap");
  }
  return problem_between(*buffers.sent, *buffers.received);
}

std::string check_arguments(const Call& call, const Collective& collective) {
  const auto communicator = argument<MPI_Comm>(call, last_of_type(call, "MPI_Comm").value_or(0));
  if (communicator == MPI_COMM_NULL || communicator == MPI_Comm{}) {
    return "the communicator is null";
  }
  int is_inter = 0;
  LAGGARD_REAL(PMPI_Comm_test_inter)(communicator, &is_inter);
  if (is_inter != 0) {
    return "";
  }
  if (plain_name(call) == collective.name) {
    log_wait(call, log_post(call, OrderStep::Kind::collective, communicator, 0, 0));
  }
  int rank = 0;
  LAGGARD_REAL(PMPI_Comm_rank)(communicator, &rank);
  const std::optional<std::size_t> root_index = index_of_name(call, "root");
  const int root = root_index ? argument<int>(call, *root_index) : rank;
  if (root < 0 || root >= count_peers(communicator)) {
    return "root " + std::to_string(root) + " is not in the communicator";
  }
  const Buffers buffers = buffers_of(call, collective, rank == root);
  std::string problem = check_buffers(call, buffers);
  const std::optional<Data> own = buffers.sent ? buffers.sent : buffers.received;
  if (problem.empty() && own) {
    note_collective_element(id_of_communicator(communicator), *own);
  }
  return problem;
}

}  // namespace

void check_collective(const Call& call) {
  const std::string_view name = plain_name(call);
  for (const Collective& collective : kCollectives) {
    if (name == collective.name || name == collective.immediate_name) {
      if (const std::string problem = check_arguments(call, collective); !problem.empty()) {
        report(Fault::invalid_argument, call.name, call.caller, problem);
      }
    }
  }
}

}  // namespace laggard::checks::inline LAGGARD_FLAVOUR
