pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw)
laggard_library(laggard_symbols PkgConfig::LIBDW fmt::fmt)
