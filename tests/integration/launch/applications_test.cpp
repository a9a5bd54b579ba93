// Real programs must compute the same with Laggard as without.
#include "tests/support/scripted_job.hpp"

namespace laggard::test {
namespace {

class Application : public testing::Test {
 protected:
  Outcome shell(const std::string& script) {
    return run({"bash", "-eo", "pipefail", "-c", script}, {.directory = folder_.path()});
  }

  /// `results` is a shell command that prints what the job computed.
  void expect_same_results(const Words& job, const std::string& results) {
    const Words ranks = join({mpirun(2), job});
    const auto results_of = [&](const Words& words) {
      const Outcome outcome = shell(shell_line(words) + ">out; " + results);
      EXPECT_EQ(outcome.status, 0) << outcome;
      return outcome.out;
    };
    const std::string alone = results_of(ranks);
    EXPECT_GT(alone.size(), 50U);
    EXPECT_EQ(results_of(laggard_run("result", ranks, {"--sample-rate", "1000", "--check"})),
              alone);
    EXPECT_GT(count_allreduces(json_report(folder_ / "result")), 0);
  }

  TemporaryFolder folder_;
};

TEST_F(Application, Lammps) {
  expect_same_results({"lmp", "-in", source_dir() / "examples/imbalanced.lammps", "-log", "none",
                       "-var", "steps", "30"},
                      "sed -n '/^ *Step/,/^Loop/p' out | grep -v ^Loop");
}

TEST_F(Application, Gromacs) {
  write_file(folder_ / "water.top",
             "#include \"oplsaa.ff/forcefield.itp\"\n#include \"oplsaa.ff/spc.itp\"\n"
             "[ system ]\nwater\n[ molecules ]\n");
  write_file(folder_ / "run.mdp", "nsteps = 40\ncoulombtype = PME\nrvdw = 0.7\nrcoulomb = 0.7\n");
  const Outcome prepared = shell(
      "export OMPI_MCA_pml=ob1; gmx solvate -cs -box 2.5 -o water.gro -p water.top; "
      "gmx grompp -f run.mdp -c water.gro -p water.top");
  ASSERT_EQ(prepared.status, 0) << prepared;
  expect_same_results({"gmx_mpi", "-nobackup", "mdrun", "-reprod", "-ntomp", "1", "-pin", "off"},
                      "cat confout.gro; rm confout.gro");
}

TEST_F(Application, HpccPassesItsOwnVerification) {
  shell(
      "sed -e 's/^1000 /200 /' -e 's/^2\\( *Ps\\)/1\\1/' /usr/share/doc/hpcc/examples/_hpccinf.txt "
      ">hpccinf.txt");
  const Outcome outcome = shell(shell_line(laggard_run("result", join({mpirun(2), {"hpcc"}}))));
  ASSERT_EQ(outcome.status, 0) << outcome;
  const std::string verdicts = read_file(folder_ / "hpccoutf.txt");
  EXPECT_THAT(verdicts, testing::HasSubstr("\nSuccess=1\n"));
  EXPECT_THAT(verdicts, testing::HasSubstr("\nMPIRandomAccess_Errors=0\n"));
  EXPECT_THAT(verdicts, testing::Not(testing::HasSubstr("FAILED")));
  EXPECT_GT(count_allreduces(json_report(folder_ / "result")), 0);
}

}  // namespace
}  // namespace laggard::test
