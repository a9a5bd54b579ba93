laggard_library(laggard_node_agent laggard_node laggard_segments laggard_store laggard_metrics
                laggard_export_common fmt::fmt)
