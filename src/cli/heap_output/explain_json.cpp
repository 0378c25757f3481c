#include <fmt/compile.h>
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/heap_output/explain.h"
#include "render/json.h"
#include "render/terminal.h"

namespace nmt::cli {
namespace {

using render::Json;

Json findings_json(const heap::log::Explanation& explanation) {
  Json findings = Json::array();
  for (const heap::log::Finding& finding : explanation.findings) {
    findings.push_back({{"trigger", name_of(finding.longest.trigger)},
                        {"count", finding.pauses.count},
                        {"pause_seconds", finding.pauses.seconds},
                        {"reason", reason_for(finding.longest)},
                        {"advice", finding.advice.text},
                        {"flags", finding.advice.flags}});
  }
  return findings;
}

Json workload_json(const SavedWorkload& saved) {
  const heap::log::Workload& workload = saved.workload;
  const auto& trial = workload.trial;
  return {{"script", saved.path},
          {"resident", workload.resident},
          {"resident_metaspace", workload.resident_metaspace},
          {"flags", workload.flags},
          {"logged",
           {{"young", workload.logged.young},
            {"full", workload.logged.full()},
            {"ends_exhausted", workload.logged.ends_exhausted}}},
          {"trial", trial ? Json{{"outcome", name_of(trial->outcome)},
                                 {"young", trial->young},
                                 {"full", trial->full()},
                                 {"repeats_log", trial->repeats_log}}
                          : Json()}};
}

Json overview_json(const ExplainedLog& explained) {
  const heap::log::GcLog& log = explained.log;
  const heap::log::Summary& summary = explained.explanation.summary;
  const heap::Geometry& geometry = summary.geometry;
  const auto& saved = explained.saved;
  return {
      {"format", log.format == heap::log::Format::jdk8 ? "jdk8" : "unified"},
      {"collector", log.collector ? Json(collector_name(*log.collector)) : Json()},
      {"young", summary.young.count},
      {"full", summary.full.count},
      {"cms_cycles", summary.cycles.count},
      {"events", heap::event_names(summary.concurrent_mode_failure, summary.promotion_failed)},
      {"final_geometry", summary.geometry_is_exact
                             ? Json{{"eden", geometry.eden}, {"survivor", geometry.survivor}, {"old", geometry.old}}
                             : Json()},
      {"seconds", summary.seconds ? Json(*summary.seconds) : Json()},
      {"pause_seconds", summary.paused()},
      {"allocated_bytes", summary.allocated},
      {"findings", findings_json(explained.explanation)},
      {"notes", explained.explanation.notes},
      {"workload", saved ? workload_json(*saved) : Json()},
  };
}

// A log can hold millions of collections, so they are written one at a time, and without a Json value for each.
class CollectionPrinter {
 public:
  explicit CollectionPrinter(const heap::log::Explanation& explanation)
      : explanation_(explanation), next_full_(explanation.diagnoses.begin()) {}

  std::string_view text_of(const heap::log::Entry& entry) {
    text_.clear();
    const bool is_cycle = entry.kind == heap::CollectionKind::cms_cycle;
    add(FMT_COMPILE(R"({{"kind":"{}","cause":{})"), name_of(entry.kind), encoded(entry.cause));
    if (!is_cycle) {
      add_size("young_after", entry.young);
      add_size("old_after", entry.old);
      add_size("heap_after", entry.heap);
    }
    add(FMT_COMPILE(R"(,"line":{},"pause_seconds":{:.7f},"time":)"), entry.line, entry.pause);
    entry.time ? add(FMT_COMPILE("{:.3f}"), *entry.time) : add(FMT_COMPILE("null"));
    if (entry.kind == heap::CollectionKind::full) add_diagnosis(*next_full_++);
    return text_ += '}';
  }

 private:
  template <class Format, class... Values>
  void add(const Format& format, const Values&... values) {
    fmt::format_to(std::back_inserter(text_), format, values...);
  }

  void add_size(std::string_view name, const std::optional<heap::log::Change>& change) {
    change ? add(FMT_COMPILE(R"(,"{}":{})"), name, change->after) : add(FMT_COMPILE(R"(,"{}":null)"), name);
  }

  void add_diagnosis(const heap::log::Diagnosis& diagnosis) {
    const std::vector<std::string>& flags = explanation_.advice_for(diagnosis).flags;
    add(FMT_COMPILE(R"(,"trigger":"{}","reason":{},"flag":{})"), name_of(diagnosis.trigger),
        render::json_text(reason_for(diagnosis)), flags.empty() ? "null" : encoded(flags.front()));
  }

  const std::string& encoded(std::string_view text) {
    const auto [known, is_new] = encoded_.try_emplace(text);
    if (is_new) known->second = render::json_text(text);
    return known->second;
  }

  const heap::log::Explanation& explanation_;
  std::vector<heap::log::Diagnosis>::const_iterator next_full_;
  std::map<std::string_view, std::string> encoded_;
  std::string text_;
};

}  // namespace

void print_explained_json(const ExplainedLog& explained) {
  const render::Terminal out{stdout};
  std::string opening = render::json_text(overview_json(explained));
  opening.pop_back();
  out.write(opening + R"(,"collections":[)");
  CollectionPrinter printer{explained.explanation};
  std::string_view separator = "\n";
  for (const heap::log::Entry& entry : explained.log.entries) {
    out.write(std::exchange(separator, ",\n"));
    out.write(printer.text_of(entry));
  }
  out.write("]}\n");
}

}  // namespace nmt::cli
