#include "sampler/checks/order_log.hpp"

#include "sampler/checks/reports.hpp"
#include "sampler/runtime/rank.hpp"

namespace laggard::checks::inline LAGGARD_FLAVOUR {
namespace {

constinit bool order_log_is_closed = false;

int log_step(const Call& call, OrderStep step) {
  const std::uint32_t index = this_board->order_step_count.load(std::memory_order_relaxed);
  if (order_log_is_closed || index >= this_board->order_steps.size()) {
    return kNoStep;
  }
  step.caller = call.caller;
  runtime::copy_text(call.name, step.call);
  this_board->order_steps[index] = step;
  this_board->order_step_count.store(index + 1, std::memory_order_release);
  return static_cast<int>(index);
}

}  // namespace

int log_post(const Call& call, OrderStep::Kind kind, MPI_Comm communicator, int partner, int tag) {
  OrderStep step{};
  step.communicator = id_of_communicator(communicator);
  step.kind = kind;
  step.partner = partner;
  step.tag = tag;
  if (step.communicator == 0 || partner < 0 || tag < 0) {
    close_order_log();
  }
  return log_step(call, step);
}

void log_wait(const Call& call, int post) {
  if (post != kNoStep) {
    OrderStep step{};
    step.kind = OrderStep::Kind::wait;
    step.partner = post;
    log_step(call, step);
  }
}

void close_order_log() {
  order_log_is_closed = true;
}

}  // namespace laggard::checks::inline LAGGARD_FLAVOUR
