#include "tests/monitoring/monitoring.hpp"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "tests/support/paths.hpp"

namespace laggard::test {
namespace {

namespace fs = std::filesystem;

// Prometheus does not tell which port it took, so one is tried out for it.
std::string free_loopback_address() {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  const int descriptor = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (::bind(descriptor, generic, size) != 0 || ::getsockname(descriptor, generic, &size) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot find a free port");
  }
  ::close(descriptor);
  return "127.0.0.1:" + std::to_string(ntohs(address.sin_port));
}

Words configure_server(const fs::path& folder, const fs::path& targets,
                       const std::string& address) {
  const fs::path shipped = source_dir() / "configs/prometheus";
  std::string configuration = read_file(shipped / "prometheus.yml");
  boost::replace_all(configuration, "/var/lib/laggard/targets", targets.string());
  boost::replace_all(configuration, "15s", "1s");
  boost::replace_all(configuration, "10s", "1s");
  write_file(folder / "prometheus.yml", configuration);
  write_file(folder / "alerts.yml", read_file(shipped / "alerts.yml"));
  return {"prometheus", "--config.file=" + (folder / "prometheus.yml").string(),
          "--storage.tsdb.path=" + (folder / "data").string(), "--web.listen-address=" + address};
}

}  // namespace

std::string metrics_url(const fs::path& result) {
  const std::string line = read_file(result / "metrics-url");
  return line.substr(0, line.find('\n'));
}

Words curl(const Words& arguments) {
  return join({{"curl", "--fail", "--silent", "--show-error", "--noproxy", "*"}, arguments});
}

std::optional<double> value_on_page(const std::string& page, std::string_view start) {
  const std::size_t line = page.find(std::string("\n").append(start));
  if (line == std::string::npos) {
    return std::nullopt;
  }
  return std::stod(page.substr(page.rfind(' ', page.find('\n', line + 1))));
}

Prometheus::Prometheus(const fs::path& folder, const fs::path& targets, Words prefix)
    : prefix_(std::move(prefix)),
      address_(free_loopback_address()),
      server_(join({prefix_, configure_server(folder, targets, address_)}), {.directory = folder}) {
}

std::vector<double> Prometheus::query(const std::string& expression) {
  const Outcome answer = run(join({prefix_, curl({"--data-urlencode", "query=" + expression,
                                                  "http://" + address_ + "/api/v1/query"})}));
  std::vector<double> values;
  if (answer.status == 0) {
    const auto json = nlohmann::json::parse(answer.out);
    for (const nlohmann::json& series : json.at("data").at("result")) {
      values.push_back(std::stod(series.at("value").at(1).get<std::string>()));
    }
  }
  return values;
}

std::vector<std::string> dashboard_queries(const std::string& job_id) {
  std::vector<std::string> queries;
  for (const auto& file : fs::directory_iterator(source_dir() / "configs/grafana/dashboards")) {
    const auto dashboard = nlohmann::json::parse(read_file(file));
    for (const nlohmann::json& panel : dashboard.at("panels")) {
      for (const nlohmann::json& target : panel.at("targets")) {
        std::string& query = queries.emplace_back(target.at("expr"));
        boost::replace_all(query, "$job_id", job_id);
        boost::replace_all(query, "$__rate_interval", "1m");
      }
    }
  }
  return queries;
}

}  // namespace laggard::test
