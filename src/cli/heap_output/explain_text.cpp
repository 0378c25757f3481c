#include <fmt/core.h>

#include "cli/heap_output/explain.h"
#include "render/table.h"
#include "render/text.h"

namespace nmt::cli {
namespace {

using heap::log::Diagnosis;

std::string pause_text(double seconds) {
  constexpr double kLongest = 1e9;
  if (seconds < 1) return fmt::format("{:.1f} ms", seconds * 1000);
  return render::duration_text(static_cast<std::int64_t>(std::min(seconds, kLongest) * 1000));
}

void print_log_overview(const render::Terminal& out, const ExplainedLog& explained) {
  const heap::log::GcLog& log = explained.log;
  const heap::log::Summary& summary = explained.explanation.summary;
  const std::string cycles =
      summary.cycles.count != 0 ? ", " + render::counted(summary.cycles.count, "concurrent cycle") : "";
  out.line("{}: {} young and {} full collections{}{}.",
           log.collector ? collector_name(*log.collector) : "Collector not named",
           render::count_text(summary.young.count), render::count_text(summary.full.count), cycles,
           summary.seconds ? " in " + pause_text(*summary.seconds) : "");
  if (log.entries.empty()) return;

  render::Table table{{{"", render::Table::Align::left}, {"", render::Table::Align::left}}};
  const heap::Geometry& geometry = summary.geometry;
  table.add({"heap", fmt::format("eden {}, survivor spaces {} each, old {}{}", heap::readable(geometry.eden),
                                 heap::readable(geometry.survivor), heap::readable(geometry.old),
                                 summary.geometry_is_exact ? "" : " (estimated)")});
  table.add({"allocated", heap::readable(summary.allocated)});
  if (summary.full.count != 0)
    table.add({"live", "up to " + heap::readable(summary.most_live) + " after a full collection"});
  const std::string share =
      summary.seconds > 0 ? fmt::format(" ({:.1f}% of the time)", 100 * summary.paused() / summary.seconds.value())
                          : "";
  table.add({"paused", fmt::format("{}{}, of which {} in full collections", pause_text(summary.paused()), share,
                                   pause_text(summary.full.seconds))});
  table.print(out, 2);
}

void print_log_finding(const render::Terminal& out, const heap::log::Finding& finding) {
  const heap::log::Entry& longest = *finding.longest.full;
  out.blank_line();
  out.line("{}", out.paint(render::Style::bold,
                           fmt::format("{}: {}", render::counted(finding.pauses.count, "full collection"),
                                       title_of(finding.longest.trigger))));
  out.paragraph(fmt::format("{} in all; the longest {}, at line {}, logged as {}", pause_text(finding.pauses.seconds),
                            pause_text(longest.pause), longest.line, render::printable(longest.cause)),
                "  cost   ");
  out.paragraph(reason_for(finding.longest), "  why    ");
  out.paragraph(finding.advice.text, "  fix    ");
  if (!finding.advice.flags.empty()) {
    out.line("  flags  {}", out.paint(render::Style::accent, render::shell_line(finding.advice.flags)));
  }
}

void print_full_collections(const render::Terminal& out, const heap::log::Explanation& explanation, std::size_t top) {
  std::vector<Diagnosis> listed(std::min(top, explanation.diagnoses.size()));
  if (listed.empty()) return;
  const auto pause_of = [](const Diagnosis& each) { return each.full->pause; };
  std::ranges::partial_sort_copy(explanation.diagnoses, listed, std::greater{}, pause_of, pause_of);
  std::ranges::sort(listed, {}, [](const Diagnosis& each) { return each.full->line; });

  using Align = render::Table::Align;
  render::Table table{
      {{"line"}, {"at"}, {"pause"}, {"before"}, {"after"}, {"logged as", Align::left}, {"why", Align::left}}};
  for (const Diagnosis& each : listed) {
    const heap::log::Entry& full = *each.full;
    table.add({std::to_string(full.line), full.time ? fmt::format("{:.3f} s", *full.time) : "", pause_text(full.pause),
               heap::readable(full.heap.before), heap::readable(full.heap.after), std::string{full.cause},
               std::string{title_of(each.trigger)}});
  }
  out.blank_line();
  const bool all = listed.size() == explanation.diagnoses.size();
  out.line("{}", out.paint(render::Style::bold, all ? "Each full collection"
                                                    : fmt::format("The {} longest (--top N for more)", listed.size())));
  table.print(out, 2);
}

void print_trial(const render::Terminal& out, const SavedWorkload& saved) {
  const heap::log::Workload& workload = saved.workload;
  const auto& trial = workload.trial;
  if (workload.logged.ends_exhausted) {
    out.paragraph(
        "The log ends with a heap full of live data, and cannot show how much more the program needed. The script "
        "asks for only a little more, so flags that let it complete may still be too small.",
        "Note: ");
  }
  const std::string logged =
      fmt::format("{} young and {} full collections", workload.logged.young, workload.logged.full());
  if (!trial) {
    out.paragraph(fmt::format("The fitted script was not tried: {}. It can be far off, so see that it gives about {} "
                              "before you change the flags:",
                              render::printable(trial.error()), logged),
                  "");
    return;
  }
  const std::string ending =
      trial->outcome == heap::Outcome::completed ? "completes" : fmt::format("ends in {}", name_of(trial->outcome));
  const std::string counts = fmt::format("The log has {}. The fitted script gives {} and {}, and {}.", logged,
                                         trial->young, trial->full(), ending);
  if (trial->repeats_log) {
    out.paragraph(counts + " Try other flags on it:", "");
  } else {
    out.paragraph(counts + " That is far off: do not choose flags by it until you have edited it to match.",
                  "Warning: ");
  }
}

}  // namespace

void print_explained_text(const ExplainedLog& explained, std::size_t top) {
  const render::Terminal out{stdout};
  const render::Terminal prose = out.no_wider_than(110);
  const heap::log::Explanation& explanation = explained.explanation;
  print_log_overview(prose, explained);
  for (const heap::log::Finding& finding : explanation.findings) print_log_finding(prose, finding);
  print_full_collections(out, explanation, top);
  if (!explanation.notes.empty()) out.blank_line();
  for (const std::string& note : explanation.notes) prose.paragraph(render::printable(note), "Note: ");
  if (const auto& saved = explained.saved) {
    out.blank_line();
    print_trial(prose, *saved);
    out.line("  {}", saved->command);
  }
}

}  // namespace nmt::cli
