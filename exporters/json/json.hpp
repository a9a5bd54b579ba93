#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "reducer/analysis/analysis.hpp"

namespace laggard {

/// Schema 1, as docs/result-format.md describes it. All strings are valid UTF-8.
nlohmann::ordered_json json_of(const Analysis& analysis);

std::string to_json(const Analysis& analysis);

}  // namespace laggard
