#include <nlohmann/json.hpp>

#include "render/json.h"
#include "render/process_text.h"
#include "render/sites.h"

namespace nmt::render {
namespace {

constexpr std::array<std::string_view, 4> kSourceNames{"", "malloc", "mapping", "thread_stack"};

Json change_json(const analysis::CategoryChange& change) {
  return {{"bytes", change.bytes()},
          {"malloc_count", change.after.malloc_count - change.before.malloc_count},
          {"reserved_bytes", change.after.reserved_bytes - change.before.reserved_bytes},
          {"old_bytes", change.before.bytes()},
          {"new_bytes", change.after.bytes()}};
}

}  // namespace

void print_sites_json(const analysis::Profile& profile, Sites sites) {
  SiteListPrinter printer{{{"process", process_json(profile.process)}}, "sites"};
  for (const analysis::Site* site : sites) {
    Json figures = site_figures_json(profile, *site);
    figures["allocations"] = site->allocations;
    figures["allocated_bytes"] = site->allocated_bytes;
    figures["bytes_at_peak"] = site->bytes_at_peak;
    figures["source"] = kSourceNames[static_cast<std::size_t>(site->source)];
    if (site->source != record::Source::malloc) figures["reserved_bytes"] = site->reserved_bytes;
    if (profile.process.level == record::Level::summary) figures["library"] = profile.stacks.library(site->stack);
    printer.add(figures, profile.frames(*site));
  }
  printer.finish({{"blind_spots", all_blind_spots(profile)}});
}

void print_diff_json(const analysis::Profile& before, const analysis::Profile& after, const analysis::Diff& diff) {
  Json categories = Json::object();
  for (const analysis::CategoryChange& change : diff.categories) categories[change.name] = change_json(change);
  SiteListPrinter printer{{{"categories", std::move(categories)}, {"total", change_json(diff.total)}}, "sites"};
  for (const analysis::SiteChange& change : diff.sites) {
    Json figures = site_figures_json(*change.profile, *change.site);
    figures["bytes"] = change.bytes;
    figures["count"] = change.count;
    figures["allocations"] = change.allocations;
    printer.add(figures, change.profile->frames(*change.site));
  }
  printer.finish({{"blind_spots", all_blind_spots(before, after)}});
}

}  // namespace nmt::render
