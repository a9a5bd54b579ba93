laggard_library(laggard_views laggard_diff laggard_json laggard_metrics laggard_store laggard_text
                laggard_top)
