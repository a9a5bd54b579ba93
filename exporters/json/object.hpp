#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string_view>

#include "exporters/common/escape.hpp"
#include "reducer/analysis/analysis.hpp"

namespace laggard {

using Json = nlohmann::ordered_json;

inline constexpr int kJsonSchema = 1;

// Initialiser lists copy their elements, which is slow for large results; this moves them.
class JsonObject {
 public:
  JsonObject() { members().reserve(kUsualMembers); }

  void put(std::string_view key, Json value) { members().emplace_back(key, std::move(value)); }

  JsonObject&& add(std::string_view key, Json value) && {
    put(key, std::move(value));
    return std::move(*this);
  }
  JsonObject&& add(std::string_view key, JsonObject&& value) && {
    return std::move(*this).add(key, std::move(value).done());
  }
  JsonObject&& text(std::string_view key, std::string_view value) && {
    return std::move(*this).add(key, repair_utf8(value));
  }
  template <typename Number>
  JsonObject&& maybe(std::string_view key, const std::optional<Number>& value) && {
    return std::move(*this).add(key, value ? Json(*value) : Json());
  }
  Json done() && { return std::move(json_); }

 private:
  static constexpr std::size_t kUsualMembers = 16;
  Json::object_t::Container& members() { return json_.get_ref<Json::object_t&>(); }

  Json json_ = Json::object();
};

template <typename Rows, typename Convert>
Json array_of(const Rows& rows, const Convert& convert) {
  Json::array_t array;
  array.reserve(rows.size());
  for (const auto& row : rows) {
    array.push_back(convert(row));
  }
  return array;
}

JsonObject efficiency_json(const Efficiency& efficiency);

}  // namespace laggard
