#include "reducer/blame/spans.hpp"

namespace laggard {
namespace {

bool continues(const Moment& first, const Moment& next) {
  return first.state == next.state && first.call_exit == next.call_exit &&
         first.kind == next.kind && first.culprit == next.culprit && first.partner == next.partner;
}

}  // namespace

std::vector<Span> spans_of(const JudgedWindow& judged) {
  const std::vector<TickTime>& ticks = judged.window.ticks;
  std::vector<Span> spans;
  RankId previous_rank = kNoRank;
  for (const JudgedThread& thread : judged.threads) {
    const double tick_seconds = judged.window.tick_seconds * thread.share;
    for (std::size_t first = 0, end = 0; first < ticks.size(); first = end) {
      const Moment& moment = thread.moments[first];
      for (end = first + 1; end < ticks.size() && continues(moment, thread.moments[end]);) {
        ++end;
      }
      if (moment.state == Moment::State::outside_mpi) {
        continue;
      }
      Span span{&thread, &moment, thread.rank != previous_rank, ticks[first].time,
                ticks[end - 1].time};
      span.seconds = static_cast<double>(end - first) * tick_seconds;
      // Each slot holds one tick, so only the slots at a span's two ends are left to chance.
      span.variance = tick_seconds * tick_seconds;
      if (first == 0 && span.is_waiting()) {
        span.earlier_seconds = thread.earlier_seconds * thread.share;
      }
      spans.push_back(span);
    }
    previous_rank = thread.rank;
  }
  return spans;
}

}  // namespace laggard
