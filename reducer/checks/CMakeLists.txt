laggard_library(laggard_checks laggard_model laggard_findings fmt::fmt)
