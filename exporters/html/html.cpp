#include "exporters/html/html.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "exporters/common/escape.hpp"
#include "exporters/html/page_data.hpp"
#include "exporters/html/page_template.hpp"
#include "reducer/findings/phrases.hpp"
#include "reducer/model/observation.hpp"

namespace laggard {
namespace page {

int FunctionNumbers::number_of(FunctionId function) {
  if (function == 0) {
    return kNone;
  }
  const auto [entry, is_new] = numbers_.try_emplace(function, static_cast<int>(functions_.size()));
  if (is_new) {
    functions_.push_back(function);
  }
  return entry->second;
}

Json FunctionNumbers::names(const ProfileIndex& index) const {
  Json::array_t full;
  Json::array_t brief;
  for (const FunctionId function : functions_) {
    full.emplace_back(printable(index.function_name(function)));
    brief.emplace_back(printable(short_name(index.function_name(function))));
  }
  return {{"full", std::move(full)}, {"brief", std::move(brief)}};
}

}  // namespace page

std::string to_html(const Profile& profile, const Analysis& analysis) {
  const ProfileIndex index(profile);
  page::FunctionNumbers numbers;
  page::Json data = page::summary_data(analysis, numbers);
  data["timeline"] = page::timeline_data(index, numbers);
  data["flame"] = page::flame_data(index, numbers);
  data["places"] = page::place_data(profile, analysis);
  data["names"] = numbers.names(index);
  data["messageSizes"] = page::Json::array();
  for (const MessageSizes& sizes : profile.message_sizes()) {
    if (sizes.bucket() < kSizeBuckets && sizes.count() > 0) {
      data["messageSizes"].push_back({{"bucket", sizes.bucket()}, {"count", sizes.count()}});
    }
  }
  // With no "<" in it, no text can end the script element that holds the data.
  return kPageTemplate.before_data + boost::replace_all_copy(data.dump(), "<", "\\u003c") +
         kPageTemplate.after_data;
}

}  // namespace laggard
