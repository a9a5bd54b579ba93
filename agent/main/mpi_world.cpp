#include <mpi.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "agent/main/world.hpp"
#include "agent/system/installation.hpp"
#include "agent/system/process.hpp"
#include "agent/transport/mpi_transport.hpp"

namespace laggard {
namespace {

constexpr int kInitDeadlineMs = 30000;
constexpr int kInitDeadlineAfterStopMs = 4000;
constexpr unsigned kFinalizeDeadlineSeconds = 3;

// MPI_Init waits for ever for an agent that died before it, and only exec gets a process out of it.
// The order to stop is left unread, for the new program to find.
void watch_init(const Plan& plan, int has_returned, int stop_signals) {
  std::array<pollfd, 3> events{
      {{has_returned, POLLIN, 0}, {stop_signals, POLLIN, 0}, {STDIN_FILENO, 0, 0}}};
  if (poll(events.data(), events.size(), kInitDeadlineMs) > 0 &&
      poll(events.data(), 1, kInitDeadlineAfterStopMs) > 0) {
    return;
  }
  tell("MPI_Init does not return, so this agent goes on alone");
  execute({Installation(plan.prefix()).agent()}, current_environment());
}

}  // namespace

std::unique_ptr<Transport> join_agents(const Plan& plan, int stop_signals) {
  // Plain TCP starts five times as fast, and leaves the fabric's resources to the job.
  setenv("OMPI_MCA_pml", "ob1", 1);
  setenv("OMPI_MCA_btl", "tcp,self", 1);
  {
    SocketPair return_notice = make_socket_pair();
    const std::jthread watchdog(watch_init, std::cref(plan), return_notice.far.get(), stop_signals);
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    return_notice.near = {};
  }
  auto transport = std::make_unique<MpiTransport>();
  if (transport->size() == static_cast<int>(plan.job().expected_nodes())) {
    return transport;
  }
  tell("MPI's world is not that of all agents, so this agent goes on alone");
  return std::make_unique<LoneTransport>();
}

// MPI_Finalize hangs if an agent has died, and in MPICH 4.0 over TCP often without that.
void leave_agents() {
  std::signal(SIGALRM, [](int /*number*/) { _exit(0); });
  alarm(kFinalizeDeadlineSeconds);
  MPI_Finalize();
}

}  // namespace laggard
