#include "agent/stacks/runtime_table.hpp"

#include <gtest/gtest.h>

#include "tests/support/files.hpp"
#include "tests/support/paths.hpp"

namespace laggard::test {
namespace {

TEST(RuntimeTable, KnowsTheListedFunctionsAndNoOthers) {
  const auto table = RuntimeTable::load(source_dir() / "configs/runtimes.toml");
  EXPECT_EQ(table.activity_of("_upcr_wait"), RUNTIME_SYNC);
  EXPECT_EQ(table.activity_of("gasnete_get_nbi"), RUNTIME_REMOTE);
  EXPECT_EQ(table.activity_of("cudaStreamSynchronize_ptsz"), GPU_WAIT);
  EXPECT_EQ(table.activity_of("upcxx::barrier(upcxx::team const&)"), RUNTIME_SYNC);
  EXPECT_EQ(table.activity_of("upcxx::future<int, long> upcxx::rget<double>(double*)"),
            RUNTIME_REMOTE);
  EXPECT_EQ(table.activity_of("std::conditional<((-1)<(0)), A, B>::type upcxx::future1<C>::wait()"),
            RUNTIME_SYNC);
  EXPECT_EQ(table.activity_of("cudaMemcpyAsync"), COMPUTING);
  EXPECT_EQ(table.activity_of("solve(upcxx::rpc_handle)"), COMPUTING);
}

TEST(RuntimeTable, NamesTheLineOfAMistake) {
  const TemporaryFolder folder;
  for (const char* line : {"waiting = ['f']", "gpu_wait = 'f'", "gpu_wait = ['*']",
                           "gpu_wait = ['a*b']", "gpu_wait = [3]", "gpu_wait = = 1"}) {
    write_file(folder / "table.toml", std::string("[runtime]\n") + line);
    try {
      RuntimeTable::load(folder / "table.toml");
      ADD_FAILURE() << "accepted " << line;
    } catch (const std::runtime_error& error) {
      EXPECT_NE(std::string(error.what()).find("table.toml:2: "), std::string::npos)
          << error.what();
    }
  }
}

}  // namespace
}  // namespace laggard::test
