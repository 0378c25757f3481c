#include <algorithm>

#include "render/process_text.h"
#include "render/sites.h"
#include "render/stack_text.h"
#include "render/table.h"
#include "render/text.h"

namespace nmt::render {
namespace {

using analysis::Order;

std::string_view unit_of(const analysis::Site& site) {
  if (site.source == record::Source::malloc) return "block";
  return site.source == record::Source::mapping ? "mapping" : "thread stack";
}

std::string weight_text(std::int64_t weight, Order order) {
  if (order == Order::allocations) return counted(weight, "allocation");
  return bytes_text(weight) + (order == Order::peak ? " at the peak" : "");
}

std::string other_figures(const analysis::Site& site, Order order) {
  const std::string units = counted(site.count, unit_of(site));
  if (order != Order::bytes) {
    return fmt::format("{} in all, {} left in {}", bytes_text(static_cast<std::int64_t>(site.allocated_bytes)),
                       bytes_text(site.bytes), units);
  }
  if (site.source != record::Source::malloc)
    return fmt::format("{}, {} reserved", units, bytes_text(site.reserved_bytes));
  return fmt::format("{} of {} allocated", units, count_text(static_cast<std::int64_t>(site.allocations)));
}

void print_summary_level_note(const Terminal& terminal, const analysis::Profile& profile) {
  if (profile.process.level != record::Level::summary) return;
  terminal.paragraph("--level summary keeps only the calling library. For stacks, run with --level detail.");
}

void print_category_changes(const Terminal& terminal, const analysis::Diff& diff) {
  Table table{{{"category", Table::Align::left}, {"change"}, {"before"}, {"after"}, {"blocks"}}};
  const auto add = [&](const analysis::CategoryChange& change, Style style) {
    const std::int64_t blocks = change.after.malloc_count - change.before.malloc_count;
    table.add({change.name, signed_bytes_text(change.bytes()), bytes_text(change.before.bytes()),
               bytes_text(change.after.bytes()), blocks == 0 ? "" : (blocks > 0 ? "+" : "") + count_text(blocks)},
              style);
  };
  const analysis::CategoryChange& tracker = diff.categories[index_of(record::Category::tracker)];
  for (const analysis::CategoryChange& change : diff.categories) {
    if (&change != &tracker && (change.before.bytes() != 0 || change.after.bytes() != 0)) add(change, Style::plain);
  }
  add(diff.total, Style::bold);
  add(tracker, Style::dim);
  table.print(terminal);
}

}  // namespace

void print_site_entry(const Terminal& terminal, std::string_view headline, std::string_view details,
                      const analysis::Profile& profile, const analysis::Site& site, std::size_t frames) {
  const std::string rest = fmt::format("{}, {}", profile.category_of(site).name, details);
  terminal.line("\n{}  {}", terminal.paint(Style::bold, headline), shorten(rest, terminal.room(headline.size() + 2)));
  const std::string_view library = profile.stacks.library(site.stack);
  if (profile.process.level == record::Level::summary && !library.empty()) {
    terminal.line("    {}", shorten(printable(library), terminal.room(4)));
  } else {
    print_stack(terminal, profile.frames(site), 4, frames);
  }
}

void print_sites(const Terminal& terminal, const analysis::Profile& profile, Sites sites, Order order, Extent extent) {
  const auto has_weight = [&](const analysis::Site* site) { return weight_of(*site, order) != 0; };
  sites = {sites.begin(), std::ranges::partition_point(sites, has_weight)};
  std::int64_t whole = 0;
  for (const analysis::Site* site : sites) whole += weight_of(*site, order);

  print_process_line(terminal, profile);
  terminal.line("{}, from {}", weight_text(whole, order), counted(std::ssize(sites), "site"));
  print_summary_level_note(terminal, profile);
  std::int64_t left = whole;
  const std::size_t shown = std::min(extent.sites, sites.size());
  for (const analysis::Site* site : sites.first(shown)) {
    const std::int64_t weight = weight_of(*site, order);
    print_site_entry(terminal, fmt::format("{} ({})", weight_text(weight, order), percent_text(weight, whole)),
                     other_figures(*site, order), profile, *site, extent.frames);
    left -= weight;
  }
  terminal.blank_line();
  if (shown < sites.size()) {
    terminal.paragraph(fmt::format("{} with {}; --top N shows more.", counted(std::ssize(sites) - shown, "more site"),
                                   weight_text(left, order)));
  }
  print_blind_spots(terminal, all_blind_spots(profile));
  if (order == Order::bytes && analysis::telling_order(profile) == Order::peak) {
    print_next_step(terminal, fmt::format("nmt sites {} --at-peak", target_word(profile)),
                    fmt::format("it held {} then", bytes_text(profile.peak.bytes)));
  }
}

void print_diff(const Terminal& terminal, const analysis::Profile& before, const analysis::Profile& after,
                const analysis::Diff& diff, Extent extent) {
  print_process_line(terminal, before);
  print_process_line(terminal, after);
  terminal.blank_line();
  print_category_changes(terminal, diff);

  std::vector<analysis::SiteChange> changes = diff.sites;
  std::ranges::stable_sort(changes, std::greater{}, [](const auto& change) { return std::abs(change.bytes); });
  const std::size_t shown = std::min(extent.sites, changes.size());
  for (const analysis::SiteChange& change : std::span{changes}.first(shown)) {
    const std::string units = (change.count > 0 ? "+" : "") + counted(change.count, unit_of(*change.site));
    print_site_entry(terminal, signed_bytes_text(change.bytes), units, *change.profile, *change.site, extent.frames);
  }
  terminal.blank_line();
  if (changes.empty()) terminal.line("No site changed.");
  if (shown < changes.size()) {
    terminal.line("{} changed; --top N shows more.", counted(std::ssize(changes) - shown, "more site"));
  }
  print_summary_level_note(terminal, before.process.level == record::Level::summary ? before : after);
  print_blind_spots(terminal, all_blind_spots(before, after));
}

}  // namespace nmt::render
