#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/command.hpp"

namespace laggard::test {

/// The address in a result folder's `metrics-url`; empty while there is none.
std::string metrics_url(const std::filesystem::path& result);

/// curl's words, which fail on an HTTP error and never use a proxy.
Words curl(const Words& arguments);

/// The value of a page's first series whose line starts with `start`.
std::optional<double> value_on_page(const std::string& page, std::string_view start);

/// A real Prometheus with the shipped configuration, but for its folder of targets and its pace.
class Prometheus {
 public:
  /// `prefix` runs the server and its clients, as on another node or as another user. That user
  /// must be able to write to `folder`.
  Prometheus(const std::filesystem::path& folder, const std::filesystem::path& targets,
             Words prefix = {});

  /// One value for each series. Empty if there is none, or the query fails.
  std::vector<double> query(const std::string& expression);

  [[nodiscard]] std::string log() const { return server_.err(); }

 private:
  Words prefix_;
  std::string address_;
  BackgroundCommand server_;
};

/// Every query of the shipped dashboards, with Grafana's variables filled in.
std::vector<std::string> dashboard_queries(const std::string& job_id);

}  // namespace laggard::test
