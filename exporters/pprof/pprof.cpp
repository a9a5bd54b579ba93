#include "exporters/pprof/pprof.hpp"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <cmath>
#include <unordered_map>

#include "exporters/archive/archive.hpp"
#include "exporters/call_tree/call_tree.hpp"
#include "exporters/common/escape.hpp"
#include "exporters/pprof/pprof.pb.h"
#include "reducer/findings/profile_index.hpp"
#include "reducer/model/spread.hpp"

namespace laggard {
namespace {

class PprofWriter {
 public:
  explicit PprofWriter(const ProfileIndex& index) : index_(&index) { text(""); }

  pprof::Document& document() { return document_; }

  std::int64_t text(const std::string& raw) {
    const auto [entry, is_new] = texts_.try_emplace(raw, document_.strings_size());
    if (is_new) {
      document_.add_strings(printable(raw));
    }
    return entry->second;
  }

  int add_quantity(const std::string& name, const std::string& unit) {
    pprof::Quantity& quantity = *document_.add_quantities();
    quantity.set_name(text(name));
    quantity.set_unit(text(unit));
    return document_.quantities_size() - 1;
  }

  /// All quantities must have been added.
  pprof::Stack& add_stack(PathId path, int quantity, double seconds) {
    pprof::Stack& stack = *document_.add_stacks();
    std::vector<FunctionId> functions = index_->stack_of(path);
    functions.resize(std::max<std::size_t>(functions.size(), 1));
    std::for_each(functions.rbegin(), functions.rend(),
                  [&](FunctionId function) { stack.add_locations(location_of(function)); });
    stack.mutable_values()->Resize(document_.quantities_size(), 0);
    stack.set_values(quantity, std::llround(seconds * 1e9));
    return stack;
  }

  void add_label(pprof::Stack& stack, const std::string& key, const std::string& value) {
    pprof::Label& label = *stack.add_labels();
    label.set_key(text(key));
    label.set_text(text(value));
  }

 private:
  std::uint64_t location_of(FunctionId id) {
    const auto [entry, is_new] = locations_.try_emplace(id, locations_.size() + 1);
    if (is_new) {
      pprof::Function& function = *document_.add_functions();
      function.set_id(entry->second);
      function.set_name(text(index_->function_name(id)));
      function.set_file(text(index_->function(id).file()));
      pprof::Location& location = *document_.add_locations();
      location.set_id(entry->second);
      location.add_lines()->set_function(entry->second);
    }
    return entry->second;
  }

  const ProfileIndex* index_;
  pprof::Document document_;
  std::unordered_map<std::string, std::int64_t> texts_;
  std::unordered_map<FunctionId, std::uint64_t> locations_;
};

}  // namespace

std::string to_pprof(const Profile& profile, const Analysis& analysis) {
  const ProfileIndex index(profile);
  PprofWriter writer(index);
  const int time = writer.add_quantity("time", "nanoseconds");
  std::unordered_map<int, int> counter_quantities;
  for (std::size_t counter = 0; counter < analysis.counters.size(); ++counter) {
    if (analysis.counters[counter]) {
      counter_quantities[static_cast<int>(counter)] =
          writer.add_quantity(analysis.job.counters[counter], "count");
    }
  }
  if (analysis.job.waits_measured) {
    const int wait = writer.add_quantity("wait", "nanoseconds");
    const int caused_wait = writer.add_quantity("caused_wait", "nanoseconds");
    for (const WaitSite& site : profile.wait_sites()) {
      writer.add_stack(site.path(), wait, total_of(site.waits()));
    }
    for (const Cause* cause : causes_beyond_noise(index, analysis.blame)) {
      writer.add_stack(cause->path(), caused_wait,
                       cause->direct_seconds() + cause->propagated_seconds());
    }
  }
  for (const PathTime& row : profile.path_times()) {
    pprof::Stack& stack = writer.add_stack(row.path(), time, row.seconds().sum());
    writer.add_label(stack, "activity", boost::to_lower_copy(Activity_Name(row.activity())));
    writer.add_label(stack, "owner", index.function_name(index.owner_of(row.path())));
    for (const auto& [counter, quantity] : counter_quantities) {
      if (counter < row.counters_size() && row.counters(counter) > 0) {
        stack.set_values(quantity, std::llround(row.counters(counter)));
      }
    }
  }

  pprof::Document& document = writer.document();
  document.set_start_ns(analysis.job.start_ns);
  document.set_duration_ns(std::llround(analysis.job.elapsed_seconds * 1e9));
  document.set_default_quantity(document.quantities(time).name());
  document.add_comments(writer.text(analysis.verdict.headline));
  for (const std::string& notice : analysis.notices) {
    document.add_comments(writer.text(notice));
  }
  return gzip_of(document.SerializeAsString());
}

}  // namespace laggard
