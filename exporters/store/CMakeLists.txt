laggard_library(laggard_store laggard_export_common laggard_model ZLIB::ZLIB)
