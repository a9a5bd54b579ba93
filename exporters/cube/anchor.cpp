#include "exporters/cube/anchor.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <boost/property_tree/detail/xml_parser_utils.hpp>

#include "exporters/common/escape.hpp"

namespace laggard::cube {
namespace {

std::string xml_text(std::string_view raw) {
  std::string text = boost::property_tree::xml_parser::encode_char_entities(printable(raw));
  // The two characters that are valid UTF-8 and printable, but not allowed in XML.
  boost::replace_all(text, "\uFFFE", "\uFFFD");
  boost::replace_all(text, "\uFFFF", "\uFFFD");
  return text;
}

class AnchorWriter {
 public:
  AnchorWriter(const ProfileIndex& index, const Severities& severities)
      : index_(&index), severities_(&severities) {
    anchor_.metric_ids.resize(severities.metrics.size());
    anchor_.node_ids.resize(severities.tree.nodes().size());
  }

  Anchor write(const std::vector<bool>& used, const std::vector<Location>& locations) && {
    line(R"(<?xml version="1.0" encoding="UTF-8"?>)");
    line(R"(<cube version="4.4">)");
    line(R"(<attr key="CUBE_CT_AGGR" value="SUM"/>)");
    line(R"(<attr key="Creator" value="Laggard {}"/>)", xml_text(job().laggard_version()));
    line("<doc>\n<mirrors>\n</mirrors>\n</doc>\n<metrics>");
    write_metrics(std::nullopt, used);
    line("</metrics>\n<program>");
    write_regions();
    write_node(CallTree::kRoot);
    line("</program>\n<system>");
    write_system(locations);
    line("<topologies>\n</topologies>\n</system>\n</cube>");
    return std::move(anchor_);
  }

 private:
  template <typename... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    fmt::format_to(std::back_inserter(anchor_.xml), format, std::forward<Arguments>(arguments)...);
    anchor_.xml += '\n';
  }

  [[nodiscard]] const Job& job() const { return index_->profile().job(); }

  void write_metrics(std::optional<std::size_t> parent, const std::vector<bool>& used) {
    for (std::size_t index = 0; index < used.size(); ++index) {
      const Metric& metric = severities_->metrics[index];
      if (!used[index] || metric.parent != parent) {
        continue;
      }
      anchor_.metric_ids[index] = metrics_;
      line(R"(<metric id="{}" type="EXCLUSIVE">)", metrics_++);
      line("<disp_name>{}</disp_name>\n<uniq_name>{}</uniq_name>", xml_text(metric.name),
           xml_text(metric.key));
      line("<dtype>DOUBLE</dtype>\n<uom>{}</uom>\n<url></url>\n<descr>{}</descr>", metric.unit,
           xml_text(metric.description));
      write_metrics(index, used);
      line("</metric>");
    }
  }

  void write_region(std::size_t id, std::string_view raw_name, std::string_view file) {
    const std::string name = xml_text(raw_name);
    line(R"(<region id="{}" mod="{}" begin="-1" end="-1">)", id, xml_text(file));
    line("<name>{0}</name>\n<mangled_name>{0}</mangled_name>", name);
    line("<paradigm>{}</paradigm>\n<role>function</role>",
         name.starts_with("MPI_") ? "mpi" : "sampling");
    line("<url></url>\n<descr></descr>\n</region>");
  }

  void write_regions() {
    write_region(0, job().name().empty() ? "job" : job().name(), "");
    for (const CallTree::Node& node : std::span(severities_->tree.nodes()).subspan(1)) {
      const auto [entry, is_new] = regions_.try_emplace(node.function, regions_.size() + 1);
      if (is_new) {
        const auto call = severities_->call_names.find(node.function);
        write_region(entry->second,
                     call != severities_->call_names.end() ? call->second
                                                           : index_->function_name(node.function),
                     index_->function(node.function).file());
      }
    }
  }

  void write_node(std::size_t index) {
    const CallTree::Node& node = severities_->tree.nodes()[index];
    anchor_.node_ids[index] = nodes_;
    line(R"(<cnode id="{}" calleeId="{}">)", nodes_++,
         index == CallTree::kRoot ? 0 : regions_.at(node.function));
    for (const std::size_t child : node.children) {
      write_node(child);
    }
    line("</cnode>");
  }

  void open_system_node(std::string_view name, std::string_view kind) {
    line("<systemtreenode Id=\"{}\">\n<name>{}</name>\n<class>{}</class>", system_nodes_++,
         xml_text(name), kind);
  }

  void write_system(const std::vector<Location>& locations) {
    std::map<std::string_view, std::vector<std::size_t>> hosts;
    for (std::size_t id = 0; id < locations.size(); ++id) {
      hosts[locations[id].host].push_back(id);
    }
    open_system_node("machine", "machine");
    for (std::size_t first = 0; first < locations.size(); ++first) {
      const std::vector<std::size_t>& ids = hosts[locations[first].host];
      if (ids.front() != first) {
        continue;
      }
      open_system_node(locations[first].host, "node");
      for (const std::size_t id : ids) {
        line("<locationgroup Id=\"{0}\">\n<name>{1}</name>\n<rank>{0}</rank>\n<type>process</type>",
             id, locations[id].name);
        line("<location Id=\"{}\">\n<name>All threads</name>\n<rank>0</rank>\n<type>thread</type>",
             id);
        line("</location>\n</locationgroup>");
      }
      line("</systemtreenode>");
    }
    line("</systemtreenode>");
  }

  const ProfileIndex* index_;
  const Severities* severities_;
  Anchor anchor_;
  std::unordered_map<FunctionId, std::size_t> regions_;
  std::uint32_t metrics_ = 0;
  std::uint32_t nodes_ = 0;
  std::uint32_t system_nodes_ = 0;
};

}  // namespace

Anchor anchor_of(const ProfileIndex& index, const Severities& severities,
                 const std::vector<bool>& used, const std::vector<Location>& locations) {
  return AnchorWriter(index, severities).write(used, locations);
}

}  // namespace laggard::cube
