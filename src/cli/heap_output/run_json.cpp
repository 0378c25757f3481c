#include <nlohmann/json.hpp>

#include "cli/heap_output/run.h"
#include "render/page.h"

namespace nmt::cli {
namespace {

using heap::CollectionKind;
using render::Json;

constexpr render::PageSource kHeapPage{
#include "web/heap.html.inc"
    ,
#include "web/heap.css.inc"
    ,
#include "web/heap.js.inc"
};

Json geometry_json(const heap::Geometry& sizes) {
  return {{"eden", sizes.eden}, {"survivor", sizes.survivor}, {"old", sizes.old}};
}

Json occupancy_json(const heap::Occupancy& now) {
  return {{"eden", now.eden},
          {"survivor", now.survivor},
          {"old", now.old},
          {"heap_committed", now.committed.heap()},
          {"metaspace", now.metaspace},
          {"metaspace_committed", now.metaspace_committed},
          {"direct", now.direct},
          {"unsafe", now.unsafe},
          {"thread_stacks", now.thread_stacks}};
}

Json simulated_collection_json(const heap::Collection& collection) {
  Json entry{{"kind", name_of(collection.kind)}, {"cause", name_of(collection.cause)}, {"step", collection.step}};
  if (collection.kind != CollectionKind::cms_cycle) {
    entry["young_before"] = collection.before.young();
    entry["old_before"] = collection.before.old;
    entry["young_after"] = collection.after.young();
    entry["old_after"] = collection.after.old;
  }
  if (collection.kind == CollectionKind::young) {
    entry["tenuring_threshold"] = collection.tenuring_threshold;
  } else {
    entry["reason"] = collection.reason;
  }
  return entry;
}

Json text_or_null(std::string_view text) { return text.empty() ? Json{} : Json(text); }

Json run_summary_json(const heap::RunResult& result, const heap::JvmFlags& flags) {
  return {{"outcome", name_of(result.outcome)},
          {"error", text_or_null(java_error(result.outcome))},
          {"explanation", text_or_null(result.explanation)},
          {"line", result.failed_line != 0 ? Json(result.failed_line) : Json{}},
          {"steps", result.steps},
          {"collector", collector_name(flags.collector())},
          {"geometry", geometry_json(result.geometry)},
          {"final_geometry", geometry_json(result.at_end.committed)},
          {"at_end", occupancy_json(result.at_end)},
          {"young", result.count(CollectionKind::young)},
          {"full", result.count(CollectionKind::full)},
          {"cms_cycles", result.count(CollectionKind::cms_cycle)},
          {"events", result.events()},
          {"unmodelled_flags", flags.unmodelled},
          {"notes", result.notes},
          {"heap_dump", text_or_null(result.heap_dump)}};
}

// The samples, and the moments before and after collections: every full one, and as many young ones as a chart can
// show.
Json timeline_json(const heap::RunResult& result) {
  constexpr std::size_t kMostDrawn = 2000;
  Json points = Json::array();
  const auto add = [&](std::uint64_t step, const heap::Occupancy& now) {
    points.emplace_back(occupancy_json(now))["step"] = step;
  };
  const std::size_t stride = result.collections.size() / kMostDrawn + 1;
  auto sample = result.samples.begin();
  for (std::size_t index = 0; index < result.collections.size(); index += stride) {
    const heap::Collection& collection = result.collections[index];
    for (; sample != result.samples.end() && sample->step <= collection.step; ++sample)
      add(sample->step, sample->occupancy);
    add(collection.step, collection.before);
    add(collection.step, collection.after);
  }
  for (; sample != result.samples.end(); ++sample) add(sample->step, sample->occupancy);
  add(result.steps, result.at_end);
  return points;
}

}  // namespace

Json run_json(const heap::RunResult& result, const heap::JvmFlags& flags) {
  Json document = run_summary_json(result, flags);
  Json& collections = document["collections"] = Json::array();
  for (const heap::Collection& collection : result.collections)
    collections.push_back(simulated_collection_json(collection));
  return document;
}

std::string run_html(const heap::RunResult& result, const heap::JvmFlags& flags, std::string_view title) {
  Json data = run_summary_json(result, flags);
  data["title"] = title;
  data["timeline"] = timeline_json(result);
  Json& explained = data["collections"] = Json::array();
  for (const heap::Collection& collection : result.collections) {
    if (collection.kind != CollectionKind::young) explained.push_back(simulated_collection_json(collection));
  }
  return render::html_page(kHeapPage, title, data);
}

}  // namespace nmt::cli
