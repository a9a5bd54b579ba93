#pragma once

#include <filesystem>
#include <future>
#include <string>
#include <thread>
#include <vector>

#include <gmock/gmock.h>

#include "tests/support/paths.hpp"
#include "tests/support/profiled_run.hpp"

namespace laggard::test {

/// Each finding as "error deadlock 0-1: MESSAGE", with its evidence on further lines.
inline std::vector<std::string> findings_in(const nlohmann::json& report) {
  std::vector<std::string> texts;
  if (report.is_null()) {
    return texts;
  }
  for (const nlohmann::json& finding : report["findings"]) {
    const auto field = [&](const char* name) { return finding[name].get<std::string>(); };
    std::string& text = texts.emplace_back(field("severity") + " " + field("kind") + " ");
    text += field("ranks") + ": " + field("message");
    for (const nlohmann::json& line : finding["evidence"]) {
      text += "\n" + line.get<std::string>();
    }
  }
  return texts;
}

/// Waits for a finding that matches the regular expression. If none comes, it returns all that
/// there are.
inline std::string await_finding(const std::filesystem::path& result, const std::string& pattern) {
  std::string seen;
  eventually([&] {
    seen = "no match among:";
    for (const std::string& text : findings_in(json_report(result))) {
      if (testing::Value(text, testing::ContainsRegex(pattern))) {
        seen = text;
        return true;
      }
      seen += "\n" + text;
    }
    // Making reports without a pause would starve the job.
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    return false;
  });
  return seen;
}

/// Matches a list of findings with one that matches the regular expression.
inline auto has_finding(const std::string& pattern) {
  return testing::Contains(testing::ContainsRegex(pattern));
}

/// These tests mostly wait, so the MPI libraries run side by side.
template <typename Test>
void on_each_library(const Test& test) {
  std::vector<std::future<void>> runs;
  for (const std::string& flavour : flavours()) {
    runs.push_back(std::async(std::launch::async, [&test, flavour] {
      SCOPED_TRACE(flavour);
      test(flavour);
    }));
  }
  for (std::future<void>& running : runs) {
    running.get();
  }
}

}  // namespace laggard::test
