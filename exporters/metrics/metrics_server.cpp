#include "exporters/metrics/metrics_server.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <netdb.h>
#include <prometheus/exposer.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <mutex>
#include <thread>

#include "exporters/metrics/announcement.hpp"
#include "exporters/metrics/metrics_page.hpp"

namespace laggard {
namespace {

constexpr const char* kLoopback = "127.0.0.1";
constexpr const char* kEveryAddress = "0.0.0.0";
constexpr const char* kFreePort = "0";

class Collector : public prometheus::Collectable {
 public:
  Collector(const std::string& job_id, ProfileSource source)
      : page_(job_id), source_(std::move(source)) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    const std::scoped_lock lock(mutex_);
    // The server would let an exception end the agent. An empty page is the lesser harm.
    try {
      std::optional<Analysis> analysis;
      if (source_) {
        source_([&](const Profile& profile) { analysis = analyse(profile); });
      }
      return analysis ? page_.update(*analysis) : std::vector<prometheus::MetricFamily>{};
    } catch (const std::exception&) {
      return {};
    }
  }

  void disconnect() {
    const std::scoped_lock lock(mutex_);
    source_ = nullptr;
  }

 private:
  mutable std::mutex mutex_;
  mutable MetricsPage page_;
  ProfileSource source_;
};

std::string own_host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

// Debian gives a host's own name a loopback address, which tells nothing about the network.
std::string node_address() {
  addrinfo wanted{};
  wanted.ai_family = AF_INET;
  addrinfo* found = nullptr;
  if (::getaddrinfo(own_host_name().c_str(), nullptr, &wanted, &found) != 0) {
    return kEveryAddress;
  }
  std::array<char, INET_ADDRSTRLEN> text{};
  ::inet_ntop(AF_INET, &reinterpret_cast<sockaddr_in*>(found->ai_addr)->sin_addr, text.data(),
              text.size());
  ::freeaddrinfo(found);
  return std::string_view(text.data()).starts_with("127.") ? kEveryAddress : text.data();
}

struct ListenAddress {
  std::string host;
  std::string port;
};

// The server reads commas and suffixes in an address as further ports, and a bare port as every
// interface, so only the plain form gets through.
ListenAddress choose_address(const MetricsOptions& options) {
  if (options.listen.empty()) {
    return {options.targets_dir.empty() ? kLoopback : node_address(), kFreePort};
  }
  const std::size_t colon = options.listen.find(':');
  ListenAddress address{options.listen.substr(0, colon), options.listen.substr(colon + 1)};
  if (colon == std::string::npos || address.host.empty() || address.port.empty() ||
      address.host.find_first_of(",+ ") != std::string::npos ||
      address.port.find_first_not_of("0123456789") != std::string::npos) {
    throw std::runtime_error(options.listen + " is not HOST:PORT");
  }
  return address;
}

std::string choose_path(const MetricsOptions& options) {
  if (options.path.empty()) {
    return "/" + random_token() + "/metrics";
  }
  return options.path.starts_with('/') ? options.path : "/" + options.path;
}

// Null if the address cannot be had.
std::unique_ptr<prometheus::Exposer> open_exposer(const ListenAddress& address) {
  try {
    return std::make_unique<prometheus::Exposer>(
        std::vector<std::string>{"listening_ports", address.host + ":" + address.port,
                                 "num_threads", "2", "request_timeout_ms", "5000"});
  } catch (const std::runtime_error&) {
    return nullptr;
  }
}

}  // namespace

struct MetricsServer::Endpoint {
  std::shared_ptr<Collector> collector;
  std::unique_ptr<prometheus::Exposer> exposer;
};

MetricsServer::MetricsServer(const MetricsOptions& options, ProfileSource source)
    : folder_(options.folder) {
  try {
    listen(options, std::move(source));
  } catch (const std::exception& error) {
    problems_.push_back(fmt::format("Live metrics are not {}: {}.",
                                    url_.empty() ? "served" : "announced", error.what()));
  }
}

void MetricsServer::listen(const MetricsOptions& options, ProfileSource source) {
  const ListenAddress address = choose_address(options);
  const std::string path = choose_path(options);
  std::unique_ptr<prometheus::Exposer> exposer = open_exposer(address);
  if (!exposer && address.port != kFreePort) {
    exposer = open_exposer({address.host, kFreePort});
    if (exposer) {
      problems_.push_back(
          fmt::format("Port {} is in use or not allowed, so live metrics are on port {}.",
                      address.port, exposer->GetListeningPorts().at(0)));
    }
  }
  if (!exposer) {
    throw std::runtime_error("cannot listen on " + address.host);
  }
  const std::string host_and_port =
      fmt::format("{}:{}", address.host == kEveryAddress ? own_host_name() : address.host,
                  exposer->GetListeningPorts().at(0));
  endpoint_ = std::make_unique<Endpoint>(
      Endpoint{std::make_shared<Collector>(options.job_id, std::move(source)), std::move(exposer)});
  endpoint_->exposer->RegisterCollectable(endpoint_->collector, path);
  url_ = "http://" + host_and_port + path;
  publish_url(folder_, url_);
  if (!options.targets_dir.empty()) {
    announce_target(options, host_and_port, path);
  }
}

MetricsServer::~MetricsServer() {
  if (!endpoint_) {
    return;
  }
  withdraw_metrics(folder_);
  endpoint_->collector->disconnect();
  // The server takes up to two seconds to notice that it should stop, and longer with a slow
  // client. The job's end must not wait for that.
  try {
    std::thread([endpoint = std::move(endpoint_)]() mutable { endpoint.reset(); }).detach();
  } catch (const std::system_error&) {
    return;  // the endpoint has then been stopped in this thread
  }
}

}  // namespace laggard
