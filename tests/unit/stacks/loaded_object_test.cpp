#include "sampler/stacks/handler/loaded_object.hpp"

#include <gtest/gtest.h>

namespace laggard::stacks {
namespace {

void expect_the_loaders_answer(const void* code) {
  const auto address = reinterpret_cast<std::uint64_t>(code);
  Dl_info truth{};
  ASSERT_NE(dladdr(code, &truth), 0);
  const LoadedObject usual = find_loaded_object(address);
  for (const char* search : {"of the list", "by the hint"}) {
    const LoadedObject found = search_link_maps(address);
    EXPECT_EQ(found.start, reinterpret_cast<std::uint64_t>(truth.dli_fbase)) << search;
    EXPECT_EQ(found.bias, usual.bias);
    EXPECT_EQ(found.unwind_table, usual.unwind_table);
    EXPECT_EQ(found.name, usual.name);
  }
}

TEST(SearchLinkMaps, FindsTheProgramItsLibrariesAndTheKernelsOwn) {
  expect_the_loaders_answer(reinterpret_cast<void*>(&expect_the_loaders_answer));
  expect_the_loaders_answer(dlsym(RTLD_DEFAULT, "getpid"));
  expect_the_loaders_answer(reinterpret_cast<void*>(getauxval(AT_SYSINFO_EHDR)));
}

TEST(SearchLinkMaps, ForgetsALibraryThatWasUnloaded) {
  void* const library = dlopen("libresolv.so.2", RTLD_NOW);
  ASSERT_NE(library, nullptr);
  const void* const function = dlsym(library, "ns_initparse");
  expect_the_loaders_answer(function);
  dlclose(library);
  EXPECT_EQ(search_link_maps(reinterpret_cast<std::uint64_t>(function)).end, 0U);
}

TEST(SearchLinkMaps, FindsNothingForOtherMemory) {
  const int on_stack = 0;
  EXPECT_EQ(search_link_maps(reinterpret_cast<std::uint64_t>(&on_stack)).end, 0U);
  EXPECT_EQ(search_link_maps(0).end, 0U);
}

}  // namespace
}  // namespace laggard::stacks
