#include <string>

#include "tests/integration/checks/reported.hpp"
#include "tests/monitoring/monitoring.hpp"
#include "tests/support/mpi_job.hpp"

namespace laggard::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

/// Open MPI otherwise takes 2 s to end a job.
const CommandOptions kQuickEnd{.environment = {{"OMPI_MCA_odls_base_sigkill_timeout", "0"}}};

/// A running job in which each pair of ranks plays a scenario of hangs.c.
struct HangingJob {
  HangingJob(const std::string& flavour, const Words& scenarios)
      : command(laggard_run(result,
                            join({mpirun(2 * static_cast<int>(scenarios.size()), flavour),
                                  {program("hangs", flavour), gate},
                                  scenarios}),
                            {"--interval", "0.25"}),
                kQuickEnd) {}

  TemporaryFolder folder;
  std::filesystem::path result = folder / "result";
  std::filesystem::path gate = folder / "gate";
  BackgroundCommand command;
};

void expect_each_deadlock(const std::string& flavour) {
  HangingJob job(flavour, {"receive_cycle", "send_cycle", "wildcard", "wait_any", "skipped_barrier",
                           "finalised_partner"});
  const std::string text = await_finding(job.result, "^error deadlock 0-10:");
  const std::string line = job.command.out().substr(std::string("line ").size(), 2);
  EXPECT_THAT(text, HasSubstr("Rank 0 waits in MPI_Recv in receive_cycle (hangs.c:" + line +
                              ") for a message from rank 1 (tag 7, MPI_COMM_WORLD)."));
  for (const char* pattern :
       {"Rank 2 waits in MPI_Send [^\n]* for rank 3 to receive",
        "Rank 4 waits in MPI_Recv [^\n]* from any rank .any tag, communicator [0-9a-f]+ of 2",
        "Rank 6 waits in MPI_Waitany [^\n]* posted by MPI_Irecv [^\n]* or for 1 other request",
        "last calls: MPI_Send [^,]*, MPI_Irecv [^,]*, MPI_Irecv [^,]*, MPI_Waitany",
        "Rank 8 waits in MPI_Barrier [^\n]* Rank 9 has not entered it",
        "Rank 11 has entered MPI_Finalize"}) {
    EXPECT_THAT(text, ContainsRegex(pattern));
  }
  EXPECT_TRUE(eventually([&] {
    return value_on_page(run(curl({metrics_url(job.result)})).out, "laggard_deadlocked_ranks") ==
           11;
  }));
  EXPECT_TRUE(job.command.is_running());
  EXPECT_TRUE(eventually(
      [&] { return testing::Value(job.command.err(), HasSubstr("laggard: Deadlock: rank")); }));
}

void expect_deadlocks_of_threads_and_windows(const std::string& flavour) {
  const HangingJob job(flavour, {"thread_cycle", "skipped_fence"});
  EXPECT_THAT(await_finding(job.result, "^error deadlock 0-3:"),
              ContainsRegex("Rank 0 waits in MPI_Recv in receive_in_thread.*"
                            "Rank 2 waits in MPI_Win_fence [^\n]* Rank 3 has not entered it"));
}

void expect_fortran_job_to_be_killed(const std::string& flavour) {
  const ProfiledRun job = profile(join({mpirun(2, flavour), {program("fortran_cycle", flavour)}}),
                                  {"--kill-on-deadlock", "--interval", "0.25"}, kQuickEnd);
  EXPECT_EQ(job.outcome.status, 35) << job.outcome;
  EXPECT_THAT(job.outcome.err,
              HasSubstr("(fortran_cycle.f90:11) for a message from rank 1 (tag 7"));
  EXPECT_THAT(findings_in(job.report), has_finding("^error deadlock 0-1:"));
}

TEST(Hangs, DeadlocksAreProvenStoredAndOnRequestEnded) {
  on_each_library([](const std::string& flavour) {
    auto killed = std::async(std::launch::async, expect_fortran_job_to_be_killed, flavour);
    auto rarer = std::async(std::launch::async, expect_deadlocks_of_threads_and_windows, flavour);
    expect_each_deadlock(flavour);
    rarer.get();
    killed.get();
  });
}

void expect_only_a_stall(const std::string& flavour, const Words& scenarios,
                         const std::string& pattern) {
  HangingJob job(flavour, scenarios);
  EXPECT_THAT(await_finding(job.result, pattern), ContainsRegex(pattern));
  for (const char* view : {"report", "top"}) {
    EXPECT_TRUE(eventually([&] {
      return testing::Value(run({laggard_command(), view, job.result}).out,
                            AllOf(HasSubstr("Stall: "), HasSubstr("Latest stacks")));
    })) << view;
  }
  write_file(job.gate, "");
  const Outcome outcome = job.command.wait();
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.err, Not(HasSubstr("Deadlock")));
  EXPECT_THAT(findings_in(json_report(job.result)), Not(has_finding("^error|^cost stall")));
}

TEST(Hangs, WaitsThatCanEndAreAStallAndNoError) {
  on_each_library([](const std::string& flavour) {
    auto threaded = std::async(std::launch::async, [&] {
      expect_only_a_stall(flavour, {"slow_thread", "slow_polls", "slow_transfer"},
                          "^cost stall.*Stack of ranks 0-1: MPI_Recv < receive_word < slow_thread");
    });
    expect_only_a_stall(
        flavour, {"slow_sender", "slow_wait_any", "slow_computation", "slow_callback"},
        "^cost stall 0,2,4,6:.*Stack of rank 0: [^\n]*await_gate < send_late < slow_sender");
    threaded.get();
  });
}

ProfiledRun play(const std::string& flavour, const std::string& form, const Words& scenarios,
                 const Words& options = {}) {
  return profile(join({mpirun(3, flavour), {program("mistakes", flavour), form}, scenarios}),
                 options, kQuickEnd);
}

/// What the faulty form of a scenario must bring about.
struct Expectation {
  std::string scenario;
  Words findings;
};

using Expectations = std::vector<Expectation>;

Words scenarios_of(const Expectations& expectations) {
  Words scenarios;
  for (const Expectation& expectation : expectations) {
    scenarios.push_back(expectation.scenario);
  }
  return scenarios;
}

void expect_findings(const ProfiledRun& job, const Expectations& expectations) {
  for (const Expectation& expectation : expectations) {
    for (const std::string& pattern : expectation.findings) {
      EXPECT_THAT(findings_in(job.report), has_finding(pattern)) << job.outcome;
    }
  }
}

const Expectations kDefaultMistakes = {
    {"other_operation", {"^error collective_mismatch 2:.* the operation .*MPI_MAX"}},
    {"other_root", {"^error collective_mismatch 2:.* the root .*other_root"}},
    {"other_call", {"^error collective_mismatch 2:.* the call .*On rank 2: MPI_Allreduce"}},
    {"late_mismatch", {"^error collective_mismatch 2:.* before number .*late_mismatch"}},
    {"unreceived", {"^error unmatched_message 0,2:.*1 message from rank 2 to rank 0, with tag 5"}},
    {"race", {"^note wildcard_race 0:.*receive_words"}},
    {"second_thread", {"^error thread_level 2: MPI_Barrier in call_from_thread"}},
    {"flood", {"^note tiny_messages"}}};

// After these, the counts of messages cannot be trusted, so they get a run of their own.
const Expectations kUntidyMistakes = {
    {"other_size", {"^error collective_mismatch 2:.* the size .*8 bytes"}},
    {"leaks",
     {"^note leaked_communicator 0-2: MPI_Comm_dup in leaks .mistakes.c:[0-9]+",
      "^note leaked_type 0-2: MPI_Type_commit in leaks",
      "^note leaked_request 0-2: MPI_Send_init in leaks",
      "^note leaked_window 0-2: MPI_Win_allocate in leaks"}},
    {"extra_collective", {"^error collective_mismatch 2:.*On ranks 0-1: MPI_Finalize"}}};

const Expectations kDearMistakes = {
    {"other_type", {"^error collective_mismatch 2:.* the datatype .*MPI_FLOAT"}},
    {"buffered_sends", {"^error unsafe_send 0-2:", "^note communication_pattern :.* a ring"}},
    {"overlap", {"^error overlapping_buffers 2: MPI_Irecv in overlap"}},
    {"changed_buffer", {"^error buffer_changed 2: MPI_Isend in changed_buffer"}},
    {"other_message_type", {"^error type_mismatch 0,2:.* as MPI_FLOAT .* as MPI_INT"}},
    {"two_threads_at_once", {"^error thread_level 2: MPI_Barrier.*MPI_THREAD_SERIALIZED"}},
    {"returned_error",
     {"^error invalid_argument 2:.*tag -5", "^note rejected_call 2: MPI_Send.*tag=-5"}}};

const Expectations kDearFatalMistakes = {
    {"oversized_put", {"^error invalid_argument 2: MPI_Put.*moves 8 bytes into 4"}}};

const Expectations kFatalMistakes = {
    {"open_receive", {"^error unmatched_receive 2: MPI_Irecv in open_receive.*rank 0, tag 5"}},
    {"truncation", {"^error truncation 2: MPI_Recv in receive_words.*count=2"}},
    {"bad_rank", {"^error rejected_call 2: MPI_Send in send_words .mistakes.c:.*dest=99, tag=5"}},
    {"bad_target", {"^error rejected_call 2: MPI_Put in put_words.*target_rank=99"}},
    {"after_finalize", {"^error call_outside_mpi 2: MPI_Comm_rank in main.*after MPI_Finalize"}}};

TEST(Mistakes, AreFoundByDefault) {
  on_each_library([](const std::string& flavour) {
    for (const Expectations& mistakes : {kDefaultMistakes, kUntidyMistakes}) {
      expect_findings(play(flavour, "faulty", scenarios_of(mistakes)), mistakes);
    }
  });
}

TEST(Mistakes, DearerOnesAreFoundOnRequest) {
  on_each_library([](const std::string& flavour) {
    for (const Expectations& mistakes : {kDearMistakes, kDearFatalMistakes}) {
      expect_findings(play(flavour, "faulty", scenarios_of(mistakes), {"--check"}), mistakes);
    }
  });
}

TEST(Mistakes, AreStoredThoughMpiAborts) {
  on_each_library([](const std::string& flavour) {
    for (const Expectation& mistake : kFatalMistakes) {
      const ProfiledRun job = play(flavour, "faulty", {mistake.scenario});
      expect_findings(job, {mistake});
      EXPECT_TRUE(job.outcome.status != 0 || mistake.scenario == "open_receive") << job.outcome;
    }
  });
}

TEST(Mistakes, ACallBeforeInitIsNamed) {
  on_each_library([](const std::string& flavour) {
    EXPECT_THAT(play(flavour, "faulty", {"before_init"}).outcome.err,
                HasSubstr("laggard: MPI_Comm_rank was called before MPI_Init."));
  });
}

TEST(Mistakes, NoneIsFoundInTheCorrectForms) {
  on_each_library([](const std::string& flavour) {
    const ProfiledRun job = play(flavour, "correct",
                                 join({scenarios_of(kDearMistakes),
                                       scenarios_of(kDefaultMistakes),
                                       scenarios_of(kUntidyMistakes),
                                       scenarios_of(kFatalMistakes),
                                       scenarios_of(kDearFatalMistakes),
                                       {"handlers", "equivalent_types", "freed_by_receiver"}}),
                                 {"--check"});
    EXPECT_EQ(job.outcome.status, 0) << job.outcome;
    EXPECT_THAT(job.outcome.out, HasSubstr("3 of 3 handlers are fatal"));
    EXPECT_THAT(findings_in(job.report),
                AllOf(has_finding("^note leaked_communicator 0-2: MPI_Comm_dup in play"),
                      Not(has_finding("^error|race|rejected|tiny| in leaks"))));
  });
}

}  // namespace
}  // namespace laggard::test
