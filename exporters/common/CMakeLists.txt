laggard_library(laggard_export_common fmt::fmt Boost::headers)
