laggard_library(laggard_findings laggard_model fmt::fmt)
