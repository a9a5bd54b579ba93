#include "sampler/mpi/admission.hpp"

#include "sampler/stacks/sampling.hpp"

namespace laggard::mpi::inline LAGGARD_FLAVOUR {
namespace {

bool are_checks_on = true;

checks::Call describe_call(const Origin& origin, Arguments arguments) {
  std::uint64_t caller = this_rank.is_counting ? caller_at(find_site(origin)) : 0;
  if (caller == 0) {
    caller = stacks::find_program_caller();
  }
  return {origin.kind->name, origin.kind->parameters, caller, arguments};
}

void show_to_checks(const Origin& origin, Arguments arguments) {
  const PassThrough inside_sampler;
  checks::before(describe_call(origin, arguments));
}

}  // namespace

Admission admit(const Origin& origin, Polls polls, Arguments arguments) {
  if (is_nested(origin.frame)) {
    if (checks::escapes_counters({origin.kind->name, origin.kind->parameters, 0, arguments})) {
      note_trouble(segment::Trouble::inexact_numbers);
    }
    return Admission::passed;
  }
  if (!peek(this_rank.is_counting)) {
    if (are_checks_on && checks::watches_this_thread()) {
      show_to_checks(origin, arguments);
    }
    return Admission::passed;
  }
  if (this_thread.slot == &unattached_slot) {
    attach_thread();
    update_watch();
  }
  if (polls == Polls::no) {
    end_polling();
  }
  if (this_thread.slot->resting_phase == Phase::ready) {
    return Admission::counted;
  }
  show_to_checks(origin, arguments);
  return Admission::watched;
}

bool is_checked(const Origin& origin) {
  return are_checks_on && !is_nested(origin.frame);
}

void report(const Origin& origin, Arguments arguments, int result) {
  if (is_checked(origin)) {
    const PassThrough inside_sampler;
    checks::after(describe_call(origin, arguments), result);
  }
}

void set_checks_on(bool is_on) {
  are_checks_on = is_on;
}

void update_watch() {
  ThreadSlot& thread = *this_thread.slot;
  if (&thread != &unattached_slot) {
    const bool is_watched =
        !this_rank.is_counting || (are_checks_on && checks::watches_this_thread());
    thread.resting_phase = is_watched ? Phase::watched : Phase::ready;
    publish(thread.phase, thread.resting_phase);
  }
}

}  // namespace laggard::mpi::inline LAGGARD_FLAVOUR
