#include <fmt/format.h>

#include "cli/heap_output/run.h"
#include "render/table.h"
#include "render/text.h"

namespace nmt::cli {
namespace {

using heap::CollectionKind;
using heap::readable;

void print_spaces(const render::Terminal& terminal, const heap::RunResult& result) {
  const heap::Occupancy& end = result.at_end;
  render::Table table{{{"space", render::Table::Align::left}, {"size at start"}, {"size at end"}, {"used at end"}}};
  table.add({"eden", readable(result.geometry.eden), readable(end.committed.eden), readable(end.eden)});
  table.add({"survivor", readable(result.geometry.survivor), readable(end.committed.survivor), readable(end.survivor)});
  table.add({"old", readable(result.geometry.old), readable(end.committed.old), readable(end.old)});
  table.add({"class metadata", "", readable(end.metaspace_committed), readable(end.metaspace)});
  if (end.direct != 0) table.add({"direct buffers", "", "", readable(end.direct)});
  if (end.unsafe != 0) table.add({"Unsafe", "", "", readable(end.unsafe)});
  table.add({"thread stacks", "", readable(end.thread_stacks)});
  table.print(terminal, 2);
}

}  // namespace

void print_reasons(const render::Terminal& terminal, const heap::RunResult& result) {
  std::size_t fulls = 0;
  std::size_t cycles = 0;
  for (const heap::Collection& collection : result.collections) {
    if (collection.kind == CollectionKind::young) continue;
    const std::string name = collection.kind == CollectionKind::full
                                 ? fmt::format("Full collection {} ({})", ++fulls, name_of(collection.cause))
                                 : fmt::format("Concurrent cycle {}", ++cycles);
    terminal.line("{}, after step {}", terminal.paint(render::Style::bold, name), render::count_text(collection.step));
    terminal.paragraph(collection.reason, "  ");
  }
  if (fulls + cycles != 0) terminal.blank_line();
}

void print_outcome(const render::Terminal& terminal, const heap::RunResult& result, const heap::JvmFlags& flags) {
  const std::string steps = render::counted(result.steps, "step");
  if (result.outcome == heap::Outcome::completed) {
    terminal.line("{} {}", terminal.paint(render::Style::good, "Completed"), steps);
  } else {
    terminal.line("{}, at line {} after {}", terminal.paint(render::Style::bad, java_error(result.outcome)),
                  result.failed_line, steps);
    terminal.paragraph(result.explanation, "  ");
  }
  std::vector counts{render::counted(result.count(CollectionKind::young), "young collection"),
                     fmt::format("{} full", render::count_text(result.count(CollectionKind::full)))};
  if (flags.collector() == heap::CollectorKind::cms) {
    counts.push_back(render::counted(result.count(CollectionKind::cms_cycle), "concurrent cycle"));
  }
  for (const std::string_view event : result.events()) counts.emplace_back(event);
  terminal.line("{}: {}", collector_name(flags.collector()), fmt::join(counts, ", "));
  print_spaces(terminal, result);

  if (!result.heap_dump.empty()) terminal.line("Heap dump: {}", render::printable(result.heap_dump));
  for (const std::string& note : result.notes) terminal.paragraph(render::printable(note), "Note: ");
  if (!flags.unmodelled.empty()) {
    terminal.paragraph(render::printable(fmt::format("{}", fmt::join(flags.unmodelled, " "))), "Not modelled: ");
  }
}

}  // namespace nmt::cli
