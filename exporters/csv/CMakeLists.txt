laggard_library(laggard_csv laggard_json fmt::fmt)
