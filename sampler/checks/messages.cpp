#include "sampler/checks/messages.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sampler/checks/arguments.hpp"
#include "sampler/checks/buffers.hpp"
#include "sampler/checks/reports.hpp"
#include "sampler/checks/type_log.hpp"

namespace laggard::checks::inline LAGGARD_FLAVOUR {
namespace {

/// Where one direction's arguments begin: buffer, count and type; then rank and tag.
struct Side {
  bool is_send;
  std::size_t data;
  std::size_t envelope;
};

struct Form {
  std::string_view name;
  bool is_blocking;
  bool may_wait = true;  ///< a buffered send never does
  std::array<Side, 2> sides = {Side{true, 0, 3}};
  std::size_t side_count = 1;
};

constexpr std::array kForms = {
    Form{"MPI_Send", true},
    Form{"MPI_Ssend", true},
    Form{"MPI_Rsend", true},
    Form{"MPI_Bsend", true, false},
    Form{"MPI_Isend", false},
    Form{"MPI_Issend", false},
    Form{"MPI_Irsend", false},
    Form{"MPI_Ibsend", false, false},
    Form{"MPI_Recv", true, true, {Side{false, 0, 3}}},
    Form{"MPI_Irecv", false, true, {Side{false, 0, 3}}},
    Form{"MPI_Sendrecv", true, true, {Side{true, 0, 3}, Side{false, 5, 8}}, 2},
    Form{"MPI_Sendrecv_replace", true, true, {Side{true, 0, 3}, Side{false, 0, 5}}, 2},
};

/// What `before` leaves for `after`.
struct CallInProgress {
  std::vector<Transfer> transfers;
  std::vector<MPI_Request> requests;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local CallInProgress* call_in_progress =
    nullptr;

const Form* form_of(const Call& call) {
  const auto* form = std::ranges::find(kForms, plain_name(call), &Form::name);
  return form == kForms.end() ? nullptr : form;
}

std::string problem_with_envelope(MPI_Comm communicator, int rank, int tag, bool is_send) {
  if (communicator == MPI_COMM_NULL || communicator == MPI_Comm{}) {
    return "the communicator is null";
  }
  const int peers = count_peers(communicator);
  if ((rank < 0 || rank >= peers) && rank != MPI_PROC_NULL && (is_send || rank != MPI_ANY_SOURCE)) {
    return "rank " + std::to_string(rank) + " is not among the communicator's " +
           std::to_string(peers);
  }
  int* largest_tag = nullptr;
  int is_set = 0;
  LAGGARD_REAL(PMPI_Comm_get_attr)(MPI_COMM_WORLD, MPI_TAG_UB, &largest_tag, &is_set);
  if ((tag < 0 && (is_send || tag != MPI_ANY_TAG)) || (is_set != 0 && tag > *largest_tag)) {
    return "tag " + std::to_string(tag) + " is out of range";
  }
  return "";
}

std::optional<Transfer> transfer_of(const Call& call, const Side& side, MPI_Comm communicator) {
  const Data data = data_at(call, side.data);
  const int rank = argument<int>(call, side.envelope);
  const int tag = argument<int>(call, side.envelope + 1);
  std::string problem = problem_with_envelope(communicator, rank, tag, side.is_send);
  if (problem.empty() && rank != MPI_PROC_NULL) {
    problem = problem_with(data);
  }
  if (!problem.empty()) {
    report(Fault::invalid_argument, call.name, call.caller, problem);
  }
  if (!problem.empty() || rank == MPI_PROC_NULL) {
    return std::nullopt;
  }
  return Transfer{.call = call.name,
                  .caller = call.caller,
                  .is_send = side.is_send,
                  .bytes = bytes_of(data),
                  .communicator = id_of_communicator(communicator),
                  .partner = rank == MPI_ANY_SOURCE ? -1 : world_rank_of(communicator, rank),
                  .tag = tag,
                  .element = element_of(data)};
}

void begin_message_call(const Call& call, const Form& form, std::vector<Transfer>& transfers) {
  const auto communicator = argument<MPI_Comm>(call, form.sides[form.side_count - 1].envelope + 2);
  for (const Side& side : std::span(form.sides).first(form.side_count)) {
    std::optional<Transfer> transfer = transfer_of(call, side, communicator);
    if (!transfer) {
      continue;
    }
    check_overlap(call, transfer->bytes, !side.is_send);
    const int step = log_post(call, side.is_send ? OrderStep::Kind::send : OrderStep::Kind::receive,
                              communicator, transfer->partner, transfer->tag);
    transfer->step = form.may_wait ? step : kNoStep;
    if (side.is_send) {
      note_element(*transfer);
    }
    transfers.push_back(std::move(*transfer));
  }
  if (form.name == "MPI_Sendrecv" && transfers.size() == 2 &&
      transfers[0].bytes.overlaps(transfers[1].bytes)) {
    report(Fault::overlapping_buffers, call.name, call.caller,
           "its send and receive buffers overlap");
  }
}

/// The requests that a call may complete.
std::span<const MPI_Request> requests_of(const Call& call) {
  const std::string_view name = call.name;
  if (name == "MPI_Wait" || name == "MPI_Test") {
    const auto* request = argument<const MPI_Request*>(call, 0);
    return {request, request == nullptr ? 0U : 1U};
  }
  if ((!name.starts_with("MPI_Wait") && !name.starts_with("MPI_Test")) ||
      name == "MPI_Test_cancelled" || argument<const MPI_Request*>(call, 1) == nullptr) {
    return {};
  }
  return {argument<const MPI_Request*>(call, 1),
          static_cast<std::size_t>(std::max(argument<int>(call, 0), 0))};
}

/// Messages that these calls move or withdraw are not followed.
void note_unfollowed_call(const Call& call) {
  const std::string_view name = plain_name(call);
  const bool sends = name.starts_with("MPI_Isendrecv") || name == "MPI_Send_init" ||
                     name == "MPI_Ssend_init" || name == "MPI_Bsend_init" ||
                     name == "MPI_Rsend_init";
  if (sends) {
    const auto communicator = argument<MPI_Comm>(call, last_of_type(call, "MPI_Comm").value_or(0));
    if (const std::optional<Transfer> send = transfer_of(call, {true, 0, 3}, communicator)) {
      note_element(*send);
    }
  }
  if (name == "MPI_Request_get_status") {
    forget_transfers(argument<MPI_Request>(call, 0));
  } else if (name == "MPI_Cancel" && argument<MPI_Request*>(call, 0) != nullptr) {
    forget_transfers(*argument<MPI_Request*>(call, 0));
    close_order_log();
  } else if (name.starts_with("MPI_Start") || name.starts_with("MPI_Isendrecv") ||
             name == "MPI_Mprobe" || name == "MPI_Improbe") {
    close_order_log();
  }
}

void complete(const Call& call, const Transfer& transfer, bool has_waited) {
  if (!transfer.is_send) {
    note_element(transfer);
  }
  if (has_waited) {
    log_wait(call, transfer.step);
  }
}

}  // namespace

int count_peers(MPI_Comm communicator) {
  int is_inter = 0;
  int peers = 0;
  LAGGARD_REAL(PMPI_Comm_test_inter)(communicator, &is_inter);
  (is_inter != 0 ? LAGGARD_REAL(PMPI_Comm_remote_size) : LAGGARD_REAL(PMPI_Comm_size))(communicator,
                                                                                       &peers);
  return peers;
}

void check_messages_before(const Call& call) {
  delete call_in_progress;  // left by a call that an exception ended
  call_in_progress = new CallInProgress;
  if (const Form* form = form_of(call)) {
    begin_message_call(call, *form, call_in_progress->transfers);
    return;
  }
  const std::span<const MPI_Request> requests = requests_of(call);
  call_in_progress->requests.assign(requests.begin(), requests.end());
  note_unfollowed_call(call);
}

void check_messages_after(const Call& call, bool has_succeeded) {
  const std::unique_ptr<CallInProgress> before(std::exchange(call_in_progress, nullptr));
  if (before == nullptr) {
    return;
  }
  if (!has_succeeded) {
    close_order_log();
    std::ranges::for_each(before->requests, forget_transfers);
    return;
  }
  for (const Transfer& transfer : before->transfers) {
    if (form_of(call)->is_blocking) {
      complete(call, transfer, true);
    } else {
      begin_transfer(argument<const MPI_Request*>(call, 6), transfer);
    }
  }
  const std::string_view name = call.name;
  const std::span<const MPI_Request> requests = requests_of(call);
  for (std::size_t index = 0; index < before->requests.size(); ++index) {
    if (requests[index] != MPI_REQUEST_NULL) {
      continue;
    }
    if (const auto transfer = end_transfer(before->requests[index], &requests[index])) {
      complete(call, *transfer, name == "MPI_Wait" || name == "MPI_Waitall");
    }
  }
}

}  // namespace laggard::checks::inline LAGGARD_FLAVOUR
