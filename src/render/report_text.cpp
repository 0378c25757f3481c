#include <algorithm>
#include <map>
#include <ranges>
#include <span>

#include "analysis/jvm_budget.h"
#include "analysis/ranking.h"
#include "base/sizes.h"
#include "render/process_text.h"
#include "render/report.h"
#include "render/stack_text.h"
#include "render/table.h"
#include "render/text.h"

namespace nmt::render {
namespace {

constexpr std::size_t kLibraryRows = 4;

bool was_used(const analysis::Usage& usage) {
  return usage.allocations != 0 || usage.peak_bytes != 0 || usage.reserved_bytes != 0 || usage.ceiling.is_set();
}

std::vector<std::string> usage_row(const std::string& name, const analysis::Usage& usage) {
  return {name,
          bytes_text(usage.bytes()),
          bytes_text(usage.peak_bytes),
          ceiling_text(usage.ceiling),
          usage.refusals != 0 ? count_text(static_cast<std::int64_t>(usage.refusals)) : "",
          count_text(usage.malloc_count),
          count_text(static_cast<std::int64_t>(usage.allocations)),
          usage.reserved_bytes != 0 ? bytes_text(usage.reserved_bytes) : ""};
}

void add_library_rows(Table& table, const analysis::Profile& profile) {
  std::vector<analysis::LibraryShare> shares = analysis::app_by_library(profile);
  const std::string others = fmt::format("{} others", shares.size() - kLibraryRows + 1);
  for (; shares.size() > kLibraryRows; shares.pop_back()) {
    analysis::LibraryShare& rest = shares[kLibraryRows - 1];
    rest = {others, rest.bytes + shares.back().bytes, rest.bytes_at_peak + shares.back().bytes_at_peak,
            rest.blocks + shares.back().blocks, rest.allocations + shares.back().allocations};
  }
  for (const analysis::LibraryShare& share : shares) {
    table.add({"  " + shorten(printable(share.name.empty() ? "unknown" : share.name), 32), bytes_text(share.bytes),
               bytes_text(std::max(share.bytes, share.bytes_at_peak)), "", "", count_text(share.blocks),
               count_text(static_cast<std::int64_t>(share.allocations))},
              Style::dim);
  }
}

struct StackRow {
  const analysis::Site* first;
  std::string line;
  std::int64_t bytes = 0;
  int stacks = 0;
};

// Stacks that read the same on one line share it. Naming frames takes time, so only the largest few are looked at.
std::vector<StackRow> rows_of(const analysis::Profile& profile, std::span<const analysis::Site* const> sites,
                              analysis::Order order, std::size_t most, std::size_t room) {
  std::vector<StackRow> rows;
  for (const analysis::Site* site : sites | std::views::take(4 * most)) {
    std::string line = stack_line(profile.frames(*site), room);
    auto row = std::ranges::find(rows, line, &StackRow::line);
    if (row == rows.end() && rows.size() == most) break;
    if (row == rows.end()) row = rows.insert(row, {site, std::move(line)});
    row->bytes += weight_of(*site, order);
    ++row->stacks;
  }
  std::ranges::stable_sort(rows, std::greater{}, &StackRow::bytes);
  return rows;
}

}  // namespace

void print_categories(const Terminal& terminal, const analysis::Profile& profile) {
  const bool running = profile.process.state == analysis::State::running;
  Table table{{{"category", Table::Align::left},
               {running ? "held" : "at the end"},
               {"peak"},
               {"ceiling"},
               {"refused"},
               {"blocks"},
               {"allocations"},
               {"reserved"}}};
  const analysis::Category& tracker = profile.category(record::Category::tracker);
  std::vector<const analysis::Category*> used;
  for (const analysis::Category& category : profile.categories) {
    if (&category != &tracker && was_used(category.usage)) used.push_back(&category);
  }
  const bool by_peak = analysis::telling_order(profile) == analysis::Order::peak;
  std::ranges::stable_sort(used, std::greater{}, [&](const analysis::Category* category) {
    return by_peak ? category->usage.peak_bytes : category->usage.bytes();
  });
  for (const analysis::Category* category : used) {
    table.add(usage_row(category->name, category->usage),
              category->usage.refusals != 0 ? Style::warning : Style::plain);
    if (category == &profile.category(record::Category::app)) add_library_rows(table, profile);
  }
  table.add(usage_row("total", profile.total), Style::bold);
  table.add({tracker.name, bytes_text(tracker.usage.bytes())}, Style::dim);
  table.print(terminal);
}

void print_faults(const Terminal& terminal, const analysis::Profile& profile) {
  std::map<record::FaultKind, std::vector<const analysis::Fault*>> by_kind;
  for (const analysis::Fault& fault : profile.faults) by_kind[fault.kind].push_back(&fault);
  for (const auto& [kind, faults] : by_kind) {
    const std::string more = faults.size() > 1 ? fmt::format(" (and {} more)", faults.size() - 1) : "";
    const std::string lead = fmt::format("Fault, {}: ", record::kFaultNames[static_cast<std::size_t>(kind)]);
    terminal.paragraph(printable(faults.front()->summary) + more,
                       terminal.paint(faults.front()->is_damage() ? Style::bad : Style::warning, lead));
  }
}

void print_top_stacks(const Terminal& terminal, const analysis::Profile& profile, std::size_t most) {
  const analysis::Order order = analysis::telling_order(profile);
  std::vector<const analysis::Site*> sites = analysis::rank_sites(profile, order);
  // A JVM commits these for itself, mostly at its start, so their stacks say nothing about the program.
  const bool is_jvm = analysis::is_jvm(profile);
  std::erase_if(sites, [&](const analysis::Site* site) {
    using enum record::Category;
    return weight_of(*site, order) == 0 ||
           (is_jvm && (site->category == heap || site->category == gc || site->category == code));
  });
  if (sites.empty() || profile.process.level == record::Level::summary) return;

  const bool at_peak = order == analysis::Order::peak;
  const std::int64_t whole = at_peak ? profile.peak.bytes : profile.total.bytes();
  terminal.line("\n{}{}",
                terminal.paint(Style::bold, at_peak ? "Largest stacks at the peak" : "Largest stacks at the end"),
                is_jvm ? ", apart from heap, gc and code" : "");
  constexpr std::size_t kFiguresWidth = 17;
  const std::size_t room = terminal.no_wider_than(kSummaryWidth).room(kFiguresWidth);
  for (const StackRow& row : rows_of(profile, sites, order, most, room)) {
    const std::string count = row.stacks > 1 ? fmt::format("{} stacks: ", row.stacks) : "";
    terminal.line("{:>10} {:>4}  {}{}", bytes_text(row.bytes), percent_text(row.bytes, whole), count,
                  stack_line(profile.frames(*row.first), excess(room, count.size())));
  }
}

}  // namespace nmt::render
