#include <gmock/gmock.h>
#include <sys/stat.h>

#include "agent/config/config_file.hpp"
#include "agent/launch/agent_command.hpp"
#include "agent/launch/launch_line.hpp"
#include "agent/launch/launcher_names.hpp"
#include "agent/launch/preload.hpp"
#include "agent/launch/result_folder.hpp"
#include "agent/system/installation.hpp"
#include "tests/support/files.hpp"

namespace laggard {
namespace {

using test::TemporaryFolder;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

Words words_in(std::string_view line) {
  return split(line, " ");
}

Words hosts_of(std::string_view line, const Environment& environment = {}) {
  return remote_hosts(read_launch_line(Launcher::kHydra, words_in(line)), environment);
}

TEST(NamesLauncher, TakesAnyFolderAndSuffix) {
  EXPECT_TRUE(names_launcher("srun"));
  EXPECT_TRUE(names_launcher("/opt/mpi-4.1/bin/mpiexec.hydra"));
  EXPECT_FALSE(names_launcher("/opt/mpirun/app"));
  EXPECT_FALSE(names_launcher("my-mpirun"));
  EXPECT_FALSE(names_launcher(""));
}

TEST(RemoteHosts, ListsEachHostOnce) {
  EXPECT_EQ(hosts_of("mpirun -n 4 --host=a:2,b,a true"), words_in("a b"));
  EXPECT_EQ(hosts_of("mpirun -H a true : -H b true"), words_in("a b"));
}

TEST(RemoteHosts, AreNoneForThisMachineByAnyName) {
  EXPECT_EQ(hosts_of("mpirun -H localhost:2,127.0.0.1," + host_name() + " true"), Words{});
}

TEST(RemoteHosts, IgnoresTheProgramsOwnOptions) {
  EXPECT_EQ(hosts_of("mpirun -n 2 true -H a,b"), Words{});
}

TEST(RemoteHosts, SkipsValuesThatAreAlsoPrograms) {
  EXPECT_EQ(hosts_of("mpirun --mca flag true -genv A false -H a true"), Words{"a"});
}

TEST(RemoteHosts, ReadsHostFilesOfUsersAndSchedulers) {
  const TemporaryFolder folder;
  const std::string file = folder / "hosts";
  test::write_file(file, "# nodes\r\na slots=4\r\n\r\n  b:2 # second\na\n");
  EXPECT_EQ(hosts_of("mpiexec -f " + file + " true"), words_in("a b"));
  EXPECT_EQ(hosts_of("mpiexec true", {{"PBS_NODEFILE", file}}), words_in("a b"));
  EXPECT_EQ(hosts_of("mpiexec -hosts b true", {{"PBS_NODEFILE", file}}), Words{"b"});
}

TEST(ConnectionOptions, LeaveOutWhatTunesTheJob) {
  const auto line = read_launch_line(
      Launcher::kOpenMpi, words_in("mpirun --prefix /p --mca pml ucx --mca plm_rsh_agent r true"));
  EXPECT_EQ(connection_options(line), words_in("--prefix /p --mca plm_rsh_agent r"));
}

TEST(ReadLaunchLine, NamesTheProgramBehindItsPrefixes) {
  EXPECT_EQ(
      read_launch_line(Launcher::kSrun, words_in("srun env A=1 nice -n 5 true false")).program,
      "true");
}

TEST(StartsContainer, KnowsSlurmsOptionsFromTheProgramsOwn) {
  const auto starts = [](std::string_view line) {
    return starts_container(read_launch_line(Launcher::kSrun, words_in(line)));
  };
  EXPECT_TRUE(starts("srun --container-image=a.sqsh true"));
  EXPECT_FALSE(starts("srun true --container-image=a.sqsh"));
}

TEST(HelperEnvironment, KeepsOnlyWhatReachesTheCluster) {
  const Environment kept{{"PATH", "p"}, {"SLURM_CONF", "c"}, {"OMPI_MCA_btl_tcp_if_include", "i"}};
  Environment all{
      {"SLURM_NTASKS", "8"}, {"PMI_FD", "5"}, {"LD_PRELOAD", "l"}, {"OMPI_MCA_pml", "u"}};
  all.insert(kept.begin(), kept.end());
  EXPECT_EQ(helper_environment(all), kept);
}

class WithSampler : public testing::Test {
 protected:
  WithSampler() {
    plan_.set_prefix(prefix_.path());
    plan_.set_run_id("secret");
    create_directories(Installation(prefix_.path()).sampler().parent_path());
    test::write_file(sampler_, "");
  }

  Command prepare(Launcher launcher, std::string_view line, const Environment& environment = {}) {
    return with_sampler(read_launch_line(launcher, words_in(line)), plan_, environment);
  }

  TemporaryFolder prefix_;
  std::string sampler_ = Installation(prefix_.path()).sampler();
  Plan plan_;
};

TEST_F(WithSampler, KeepsTheUsersPreloadAndCanBeUndone) {
  const Environment own{{"LD_PRELOAD", "own.so"}, {"HOME", "h"}};
  const Command command = prepare(Launcher::kSrun, "srun -n 2 true", own);
  EXPECT_EQ(command.words, words_in("srun -n 2 true"));
  EXPECT_EQ(command.environment.at("LD_PRELOAD"), sampler_ + ":own.so");
  EXPECT_EQ(without_laggard(command.environment), own);
}

TEST_F(WithSampler, JoinsPreloadsThatOptionsSet) {
  const std::string both = sampler_ + ":own.so";
  EXPECT_THAT(prepare(Launcher::kOpenMpi, "mpirun -x LD_PRELOAD=own.so true").words,
              Contains("LD_PRELOAD=" + both));
  EXPECT_THAT(prepare(Launcher::kHydra, "mpiexec -genv LD_PRELOAD own.so true").words,
              Contains(both));
  EXPECT_THAT(prepare(Launcher::kSrun, "srun --export=ALL,LD_PRELOAD=own.so true").words,
              Contains("--export=ALL,LD_PRELOAD=" + both));
}

TEST_F(WithSampler, ExtendsAnExportListWithNoSecret) {
  const std::string list = prepare(Launcher::kSrun, "srun --export NONE true").words.at(2);
  EXPECT_THAT(list, HasSubstr("LD_PRELOAD=" + sampler_));
  EXPECT_THAT(list, HasSubstr("LAGGARD_RUN_ID"));
  EXPECT_THAT(list, Not(testing::ContainsRegex("secret|NONE")));
}

TEST(ClaimFolder, GivesOneGroupOneRunAndRefusesOthers) {
  const TemporaryFolder folder;
  EXPECT_EQ(claim_folder(folder.path(), "7.0", "first"), "first");
  EXPECT_EQ(claim_folder(folder.path(), "7.0", "second"), "first");
  EXPECT_EQ(claim_folder(folder.path(), "7.1", "third"), std::nullopt);
  EXPECT_EQ(claim_next_run(folder.path(), "fourth"), folder / "run-2");
  EXPECT_EQ(claim_next_run(folder.path(), "fifth"), folder / "run-3");
}

TEST(ClaimFolder, RefusesAFolderWithAReport) {
  const TemporaryFolder folder;
  test::write_file(folder / "summary.txt", "the user's");
  EXPECT_EQ(claim_folder(folder.path(), "group", "id"), std::nullopt);
}

TEST(MakeUniqueFolder, NeverReusesANameAndIsPrivate) {
  const TemporaryFolder folder;
  EXPECT_EQ(make_unique_folder(folder / "a/job"), folder / "a/job");
  EXPECT_EQ(make_unique_folder(folder / "a/job"), folder / "a/job-2");
  EXPECT_EQ(status(folder / "a/job").permissions(), std::filesystem::perms::owner_all);
}

TEST(PrepareFolder, RefusesOneThatAnyoneCanWrite) {
  const TemporaryFolder folder;
  permissions(folder.path(), std::filesystem::perms::all);
  EXPECT_THAT([&] { prepare_folder(folder.path()); },
              ThrowsMessage<std::runtime_error>(HasSubstr("other users")));
}

TEST(ReadConfigFile, GivesValuesAsTheyWouldBeTyped) {
  const TemporaryFolder folder;
  test::write_file(folder / "c",
                   "\xEF\xBB\xBF"
                   "a = 200\r\nb = 0.5\r\nc = true\r\nd = ['x', 'y']\r\n");
  Words values;
  for (const Setting& setting : read_config_file(folder / "c")) {
    values.push_back(setting.value);
  }
  EXPECT_EQ(values, words_in("200 0.5 true x,y"));
}

}  // namespace
}  // namespace laggard
