find_package(prometheus-cpp REQUIRED)
laggard_library(laggard_metrics laggard_analysis laggard_export_common prometheus-cpp::pull
                nlohmann_json::nlohmann_json)
