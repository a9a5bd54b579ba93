#include <dlfcn.h>
#include <gtest/gtest.h>

#include <random>

#include "agent/symbols/function_names.hpp"
#include "agent/symbols/module_symbols.hpp"
#include "tests/support/command.hpp"
#include "tests/unit/stacks/named_code.hpp"

namespace laggard::test {
namespace {

class Symbols : public testing::Test {
 protected:
  Symbols() {
    Dl_info module{};
    dladdr(reinterpret_cast<void*>(call_.return_address), &module);
    address_ = call_.return_address - 1 - reinterpret_cast<std::uintptr_t>(module.dli_fbase);
  }

  static ModuleSymbols::Source source(const std::filesystem::path& path, std::uint64_t id = 0) {
    return {.path = path, .other_paths = {}, .build_id = id};
  }

  void expect_inlined_frames(const std::filesystem::path& path) const {
    ModuleSymbols symbols(source(path));
    const auto frames = symbols.describe(address_).frames;
    ASSERT_GE(frames.size(), 3U);
    EXPECT_EQ(frames.front().function, "laggard::test::call_from_inlined_code(int)");
    EXPECT_EQ(frames.front().line, call_.outer_line);
    EXPECT_TRUE(frames.front().file.ends_with("named_code.cpp"));
    EXPECT_TRUE(frames[1].is_standard_library);
    EXPECT_TRUE(frames.back().function.starts_with("laggard::test::InlinedCaller::operator()"));
    EXPECT_FALSE(frames.back().is_standard_library);
    EXPECT_EQ(frames.back().line, call_.inner_line);
  }

  const std::filesystem::path program_ = std::filesystem::read_symlink("/proc/self/exe");
  const CallInCode call_ = call_from_inlined_code(1);
  std::uint64_t address_ = 0;
  TemporaryFolder folder_;
};

TEST_F(Symbols, GiveInlinedFramesWithTheirLines) {
  expect_inlined_frames(program_);
}

TEST_F(Symbols, FollowALinkToACompressedDebugFile) {
  const std::string debug_file = folder_ / "app.debug";
  ASSERT_EQ(run({"objcopy", "--only-keep-debug", "--compress-debug-sections", program_, debug_file})
                .status,
            0);
  ASSERT_EQ(
      run({"objcopy", "-S", "--add-gnu-debuglink", debug_file, program_, folder_ / "app"}).status,
      0);
  expect_inlined_frames(folder_ / "app");
}

TEST_F(Symbols, NeverComeFromAnotherBuild) {
  ModuleSymbols symbols(source(program_, 12345));
  EXPECT_FALSE(symbols.has_file());
  EXPECT_EQ(symbols.describe(address_).frames.at(0).function, program_.filename());
}

TEST_F(Symbols, SurviveDamagedFiles) {
  const std::string intact = read_file(program_);
  std::mt19937_64 random(1);
  int named = 0;
  for (int round = 0; round < 30; ++round) {
    std::string bytes = round % 5 == 0 ? intact.substr(0, 1 + random() % intact.size()) : intact;
    for (int change = 0; change < 30 * round; ++change) {
      bytes[random() % bytes.size()] = static_cast<char>(random());
    }
    write_file(folder_ / "damaged", bytes);
    ModuleSymbols symbols(source(folder_ / "damaged"));
    named += symbols.describe(address_).has_symbol ? 1 : 0;
    for (int probe = 0; probe < 50; ++probe) {
      symbols.describe(random() % (2 * address_));
      symbols.import_called_before(random() % (2 * address_));
    }
  }
  EXPECT_GT(named, 10);
}

TEST(ReadableName, IsOneForAllPiecesOfAFunction) {
  EXPECT_EQ(readable_name("_ZN4Pair7computeEii"), "Pair::compute(int, int)");
  EXPECT_EQ(readable_name("_ZN4Pair7computeEii.cold"), "Pair::compute(int, int)");
  EXPECT_EQ(readable_name("solve._omp_fn.3"), "solve");
  EXPECT_EQ(readable_name("__ocean_MOD_advect.constprop.0"), "ocean::advect");
  EXPECT_EQ(readable_name("memcpy@@GLIBC_2.14"), "memcpy");
  EXPECT_EQ(readable_name("_Znot_mangled"), "_Znot_mangled");
  EXPECT_EQ(readable_name(""), "");
}

TEST(StandardLibrarySymbol, IsToldByItsOutermostScope) {
  EXPECT_TRUE(is_standard_library_symbol("_ZNKSt6vectorIiSaIiEE4sizeEv"));
  EXPECT_TRUE(is_standard_library_symbol("_ZSt4sortIPiEvT_S1_"));
  EXPECT_FALSE(is_standard_library_symbol("_Z5solveRSt6vectorIiSaIiEE"));
  EXPECT_FALSE(is_standard_library_symbol("Solve"));
}

}  // namespace
}  // namespace laggard::test
