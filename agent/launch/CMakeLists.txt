laggard_library(
  laggard_launch laggard_config laggard_system laggard_metrics laggard_node laggard_segments
  laggard_store laggard_views Threads::Threads)
