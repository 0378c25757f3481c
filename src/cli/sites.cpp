#include "analysis/target.h"
#include "cli/commands.h"
#include "cli/site_arguments.h"
#include "render/progress.h"

namespace nmt::cli {
namespace {

analysis::Order order_from(const Arguments& arguments) {
  const std::string name = arguments.find("--sort").value_or(arguments.has("--at-peak") ? "peak" : "bytes");
  if (name == "allocations") return analysis::Order::allocations;
  return name == "peak" ? analysis::Order::peak : analysis::Order::bytes;
}

// Names are looked up as they are printed, and the first ones take nearly all of that time.
void open_debug_information(const analysis::Profile& profile, render::Sites sites) {
  for (const analysis::Site* site : sites.first(std::min<std::size_t>(sites.size(), 100))) profile.frames(*site);
}

int sites(const Arguments& arguments) {
  const render::Extent extent = extent_from(arguments);
  const analysis::Order order = order_from(arguments);
  render::Progress progress{"reading the record"};
  const analysis::Profile profile = analysis::open_profile(arguments.text("TARGET"));
  std::optional<record::Category> category;
  if (const auto name = arguments.find("--category"); name && name != "total")
    category = category_named(profile, *name);

  std::vector<const analysis::Site*> ranked = analysis::rank_sites(profile, order, category);
  if (arguments.has("--at-peak")) std::erase_if(ranked, [](const auto* site) { return site->bytes_at_peak == 0; });
  const render::Sites shown = std::span{ranked}.first(std::min(extent.sites, ranked.size()));
  progress.step("looking up names");
  open_debug_information(profile, shown);
  progress.start_output();
  if (arguments.json()) {
    render::print_sites_json(profile, shown);
  } else {
    render::print_sites(render::Terminal{stdout}, profile, ranked, order, extent);
  }
  return kOk;
}

}  // namespace

Command sites_command() {
  return {.name = "sites",
          .summary = "which stacks hold the memory, largest first",
          .description = "A site is one stack in one category. Mappings and thread stacks are sites too.",
          .parameters = {target_parameter(),
                         {.name = "--category",
                          .value = "NAME",
                          .help = "only the sites of this category",
                          .completion = Completion::category},
                         {.name = "--sort",
                          .value = "ORDER",
                          .help = "by what is live (default), by what was live at the process's peak, or by the number "
                                  "of allocations",
                          .choices = {"bytes", "peak", "allocations"}},
                         {.name = "--at-peak", .help = "only the sites that held memory at the peak, sorted by that"},
                         top_parameter(),
                         frames_parameter()},
          .examples = {{"nmt sites 4242 --category direct", "who holds a JVM's direct memory"},
                       {"nmt sites app.nmt --at-peak", "what a finished program held at its worst"},
                       {"nmt sites 4242 --sort allocations", "where the churn is"}},
          .run = sites};
}

}  // namespace nmt::cli
