#include "reducer/blame/trails.hpp"

namespace laggard {
namespace {

/// Whether a rank that others wait for can be blamed for this.
bool is_own_doing(Activity activity) {
  return activity != IN_MPI && activity != RUNTIME_SYNC;
}

}  // namespace

void Trails::add_samples(const Observation& observation, const Names& names) {
  OwnTrail& own = own_[observation.rank];
  if (own.trail.known_from == 0) {
    own.trail.known_from = observation.start;
  }
  for (const Sample& sample : observation.samples) {
    if (sample.thread == own.thread && is_own_doing(sample.activity)) {
      const auto seconds = static_cast<float>(to_seconds(sample.duration));
      own.trail.add(TrailSample{sample.time, sample.path, names.path(sample.path).owner, seconds,
                                seconds * seconds, sample.activity == BLOCKED});
    }
  }
}

void Trails::begin_window(const Window& window) {
  start_ = window.start;
  end_ = window.end;
  desk_.emplace(network_.outbox, window.number);
  wanted_.clear();
  std::erase_if(copies_, [this](const auto& entry) { return entry.second.known_to != start_; });
}

void Trails::receive(AgentId from, const wire::Exchange& exchange) {
  desk_->receive(from, exchange.trail_questions(), exchange.trail_answers());
}

void Trails::add_spans(std::span<const Span> spans) {
  for (const Span& span : spans) {
    if (!span.stands_for_rank || span.moment->state == Moment::State::unattributed) {
      continue;
    }
    OwnTrail& own = own_[span.thread->rank];
    own.thread = span.thread->thread;
    own.trail.add(TrailSpan{span.first, span.last, span.moment->call_exit,
                            static_cast<float>(span.seconds / span.thread->share),
                            span.is_waiting() ? span.moment->culprit : kTransfer});
  }
  for (auto& [rank, own] : own_) {
    own.trail.known_to = end_;
  }
}

void Trails::want(const std::vector<WantedTrail>& wanted) {
  for (const WantedTrail& trail : wanted) {
    if (!own_.contains(trail.rank)) {
      wire::TrailQuestion& question = wanted_.emplace_back();
      question.set_rank(trail.rank);
      question.set_whole(trail.is_major && !copies_.contains(trail.rank));
    }
  }
}

bool Trails::advance(const Judge& judge) {
  std::erase_if(wanted_, [&](const wire::TrailQuestion& question) {
    const wire::TrailAnswer* answer = ask(question, judge);
    if (answer != nullptr) {
      copies_[question.rank()].take(*answer, end_);
    }
    return answer != nullptr;
  });
  desk_->serve([&](const wire::TrailQuestion& question) -> std::optional<wire::TrailAnswer> {
    if (!own_.contains(question.rank())) {
      return copy_if_known(ask(question, judge));
    }
    const Trail* trail = find(question.rank());
    if (trail == nullptr) {
      return std::nullopt;
    }
    return trail->encode(question.whole() ? 0 : start_, end_);
  });
  return wanted_.empty();
}

// A trail travels the way that its rank's name came, so a culprit of thousands of nodes is asked
// by only a few.
const wire::TrailAnswer* Trails::ask(const wire::TrailQuestion& question, const Judge& judge) {
  return desk_->ask(question, [&] {
    const AgentId informant = judge.informant_of(question.rank());
    const AgentId owner = network_.directory.agent_of(question.rank());
    return informant != kNoAgent || owner == kNoAgent ? informant : network_.shape.toward(owner);
  });
}

const Trail* Trails::find(RankId rank) const {
  const Trail* trail = nullptr;
  if (const auto own = own_.find(rank); own != own_.end()) {
    trail = &own->second.trail;
  } else if (const auto copy = copies_.find(rank); copy != copies_.end()) {
    trail = &copy->second;
  }
  return trail != nullptr && trail->known_to == end_ ? trail : nullptr;
}

}  // namespace laggard
