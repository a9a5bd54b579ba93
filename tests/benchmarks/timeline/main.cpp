// Prints the CPU time that an agent spends on the timeline for each second of a job.

#include <cstdio>
#include <ctime>

#include "tests/synthetic_timeline/random_run.hpp"

namespace laggard::test {
namespace {

constexpr int kSeconds = 130;
constexpr int kSampleRateHz = 100;
constexpr int kSecondsPerWrite = 5;

template <typename Work>
double cpu_ms_of(Work work) {
  const std::clock_t before = std::clock();
  work();
  return 1000.0 * static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC;
}

void measure(int ranks, int ticks_per_second) {
  Names names;
  const std::vector<PathId> paths = numbered_paths(names, 30);
  RandomRun ticking{.ticks = ticks_per_second};
  RandomRun sampling{.ticks = kSampleRateHz, .counters = 3};
  TimelineRecorder recorder;
  double recording_ms = 0;
  double writing_ms = 0;
  for (int second = 1; second <= kSeconds; ++second) {
    JudgedWindow judged{window_of(second, ticks_per_second), {}};
    std::vector<std::vector<Sample>> samples(ranks);
    for (RankId rank = 0; rank < ranks; ++rank) {
      std::vector<Sample> unused;
      judged.threads.push_back(ticking.draw(judged.window, rank, names, paths, unused));
      sampling.draw(judged.window, rank, names, paths, samples[rank]);
    }
    recording_ms += cpu_ms_of([&] {
      for (RankId rank = 0; rank < ranks; ++rank) {
        recorder.add_samples(rank, samples[rank], names);
      }
      recorder.add_window(judged);
    });
    if (second % kSecondsPerWrite == 0) {
      writing_ms += cpu_ms_of([&] {
        Timeline timeline;
        recorder.write_to(timeline);
      });
    }
  }
  std::printf("%3d ranks, %4d ticks a second: recording %.3f ms a second, writing %.3f ms a time\n",
              ranks, ticks_per_second, recording_ms / kSeconds,
              writing_ms * kSecondsPerWrite / kSeconds);
}

}  // namespace
}  // namespace laggard::test

int main() {
  laggard::test::measure(2, 1000);
  laggard::test::measure(128, 60);
  laggard::test::measure(128, 1000);
}
