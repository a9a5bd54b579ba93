// Times short batches of MPI calls by four routes in turn, on one rank or two: call_cost [BATCHES]
// For each pattern and route it prints "batches|PATTERN|ROUTE|" and each batch's ns per call.

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>

#include "tests/benchmarks/calls/routes.hpp"

namespace laggard::call_cost {
namespace {

constexpr int kCallsPerBatch = 2000;
constexpr int kIdleTag = 1;

#ifdef OPEN_MPI
constexpr bool kBuffersSendsToSelf = true;
#else
constexpr bool kBuffersSendsToSelf = false;
#endif

int own_rank = 0;
int peer = 0;

// Each pattern runs one batch with `width` communicators or requests, and returns its calls.

int allreduce(auto& route, int width) {
  for (int round = 0; round < kCallsPerBatch / width; ++round) {
    for (int team = 0; team < width; ++team) {
      route.allreduce(team);
    }
  }
  return kCallsPerBatch;
}

int ping_pong(auto& route, int width) {
  for (int round = 0; round < kCallsPerBatch / 2 / width; ++round) {
    for (int team = 0; team < width; ++team) {
      if (own_rank == 0) {
        route.send(peer, team);
      }
      route.receive(peer, team);
      if (own_rank != 0) {
        route.send(peer, team);
      }
    }
  }
  return kCallsPerBatch;
}

int exchange(auto& route, int width) {
  const int pairs = (width + 1) / 2;
  int calls = 0;
  for (; calls < kCallsPerBatch; calls += 2 * pairs + 1) {
    for (int pair = 0; pair < pairs; ++pair) {
      route.start_receive(peer, pair);
    }
    for (int pair = 0; pair < pairs; ++pair) {
      route.start_send(peer, pairs + pair);
    }
    route.wait_all(2 * pairs);
  }
  return calls;
}

int failed_test(auto& route, int width) {
  for (int round = 0; round < kCallsPerBatch / width; ++round) {
    for (int request = 0; request < width; ++request) {
      route.test(request);
    }
  }
  return kCallsPerBatch;
}

int failed_test_any(auto& route, int width) {
  constexpr int kCalls = 50;
  for (int call = 0; call < kCalls; ++call) {
    route.test_any(width);
  }
  return kCalls;
}

class Benchmark {
 public:
  Benchmark(Handles& handles, int batches)
      : batches_(batches), bare_(handles), floor_(handles), c_(handles), fortran_(handles) {}

  void measure(const char* name, const auto& pattern) {
    std::array<std::string, 4> times;
    for (int batch = 0; batch < batches_; ++batch) {
      times[0] += time([&] { return pattern(bare_); });
      times[1] += time([&] { return pattern(floor_); });
      times[2] += time([&] { return pattern(c_); });
      times[3] += time([&] { return pattern(fortran_); });
    }
    constexpr std::array kRoutes = {"bare", "floor", "C", "Fortran"};
    for (std::size_t route = 0; route < kRoutes.size() && own_rank == 0; ++route) {
      std::printf("batches|%s|%s|%s\n", name, kRoutes[route], times[route].c_str());
    }
    std::fflush(stdout);  // A tool may crash in the next pattern.
  }

 private:
  static std::string time(const std::function<int()>& batch) {
    using Clock = std::chrono::steady_clock;
    Bare::call<MPI_Barrier>("MPI_Barrier", MPI_COMM_WORLD);
    const Clock::time_point start = Clock::now();
    const int calls = batch();
    const std::chrono::duration<double, std::nano> elapsed = Clock::now() - start;
    return " " + std::to_string(elapsed.count() / calls);
  }

  int batches_;
  FromC<Bare> bare_;
  FromC<Floor> floor_;
  FromC<Linked> c_;
  FromFortran fortran_;
};

void run(int batches) {
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &own_rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks > 2) {
    std::fputs("call_cost runs on one rank or two\n", stderr);
    MPI_Abort(MPI_COMM_WORLD, 2);
  }
  peer = ranks - 1 - own_rank;

  Handles handles{std::vector<MPI_Comm>(kMany), std::vector<MPI_Request>(kMany)};
  std::vector<int> inbox(kMany);
  for (int index = 0; index < kMany; ++index) {
    MPI_Comm_dup(MPI_COMM_WORLD, &handles.communicators[index]);
    MPI_Irecv(&inbox[index], 1, MPI_INT, 0, kIdleTag, MPI_COMM_SELF, &handles.idle_receives[index]);
  }

  Benchmark benchmark(handles, batches);
  benchmark.measure("Allreduce", [](auto& route) { return allreduce(route, 1); });
  const bool can_ping_pong = ranks == 2 || kBuffersSendsToSelf;
  if (can_ping_pong) {
    benchmark.measure("Send, Recv", [](auto& route) { return ping_pong(route, 1); });
  }
  benchmark.measure("Irecv, Isend, Waitall", [](auto& route) { return exchange(route, 1); });
  benchmark.measure("Failed Test", [](auto& route) { return failed_test(route, 1); });
  benchmark.measure("Allreduce; 1,000 communicators",
                    [](auto& route) { return allreduce(route, kMany); });
  if (can_ping_pong) {
    benchmark.measure("Send, Recv; 1,000 communicators",
                      [](auto& route) { return ping_pong(route, kMany); });
  }
  benchmark.measure("Irecv, Isend, Waitall; 1,000 requests",
                    [](auto& route) { return exchange(route, kMany); });
  benchmark.measure("Failed Test; 1,000 requests",
                    [](auto& route) { return failed_test(route, kMany); });
  benchmark.measure("Failed Testany of 1,000 requests",
                    [](auto& route) { return failed_test_any(route, kMany); });

  for (int index = 0; index < kMany; ++index) {
    MPI_Status status;
    MPI_Send(&index, 1, MPI_INT, 0, kIdleTag, MPI_COMM_SELF);
    MPI_Wait(&handles.idle_receives[index], &status);
    MPI_Comm_free(&handles.communicators[index]);
  }
}

}  // namespace
}  // namespace laggard::call_cost

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  laggard::call_cost::run(argc > 1 ? std::atoi(argv[1]) : 100);
  MPI_Finalize();
}
