#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "reducer/model/profile.pb.h"

namespace laggard {

struct MetricsOptions {
  std::filesystem::path folder;  ///< the result folder, which gets `metrics-url`
  std::string job_id;
  std::string listen;  ///< HOST:PORT; empty for a free port, on loopback unless announced
  std::string path;    ///< empty for one that cannot be guessed
  std::filesystem::path targets_dir;  ///< where to announce the job for file_sd; may be empty
  std::string targets_group;          ///< who may read the announcement, beside the user
};

/// Calls the visitor with the current live profile, or not at all if there is none yet. It runs on
/// the server's thread, and only during a scrape.
using ProfileSource = std::function<void(const std::function<void(const Profile&)>& visit)>;

/// Serves a job's metrics for as long as it lives, and then withdraws the address.
class MetricsServer {
 public:
  /// Does not throw: what cannot be set up is left out, and explained in `problems`.
  MetricsServer(const MetricsOptions& options, ProfileSource source);
  MetricsServer(const MetricsServer&) = delete;
  MetricsServer& operator=(const MetricsServer&) = delete;
  /// Waits for a scrape in progress, so the source's lock must not be held.
  ~MetricsServer();

  /// Empty if nothing is served.
  [[nodiscard]] const std::string& url() const { return url_; }

  /// Whole sentences for the user.
  [[nodiscard]] const std::vector<std::string>& problems() const { return problems_; }

 private:
  struct Endpoint;

  void listen(const MetricsOptions& options, ProfileSource source);

  std::filesystem::path folder_;
  std::unique_ptr<Endpoint> endpoint_;
  std::string url_;
  std::vector<std::string> problems_;
};

}  // namespace laggard
