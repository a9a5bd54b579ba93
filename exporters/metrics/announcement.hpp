#pragma once

#include <filesystem>
#include <string>

#include "exporters/metrics/metrics_server.hpp"

// Tells the user, and a site's Prometheus, where a job's metrics are.
namespace laggard {

// These two throw std::runtime_error.
void publish_url(const std::filesystem::path& folder, const std::string& url);
void announce_target(const MetricsOptions& options, const std::string& host_and_port,
                     const std::string& path);

/// Undoes both, if they were done. Any process can, so that it happens even if the agent is killed.
void withdraw_metrics(const std::filesystem::path& folder) noexcept;

/// 128 random bits, in hexadecimal.
std::string random_token();

}  // namespace laggard
