#include "render/run_report.h"

#include <csignal>
#include <nlohmann/json.hpp>

#include "render/death_text.h"
#include "render/jvm_report.h"
#include "render/process_text.h"
#include "render/report.h"
#include "render/scan_view.h"
#include "render/table.h"
#include "render/text.h"

namespace nmt::render {
namespace {

using analysis::Profile;
using analysis::RunOutcome;

constexpr std::size_t kTopStacks = 5;

const Profile* subject_of(const RunOutcome& outcome) {
  const Profile* command = outcome.command ? &*outcome.command : nullptr;
  if (!outcome.largest_child) return command;
  const bool child_is_larger =
      command == nullptr || outcome.largest_child->total.peak_bytes > command->total.peak_bytes;
  return child_is_larger ? &*outcome.largest_child : command;
}

// A child matters if it was killed, or held at least a tenth of what the subject did.
void print_children(const Terminal& terminal, const RunOutcome& outcome, const Profile& subject) {
  if (!outcome.largest_child) return;
  const std::string all = outcome.children == 1 ? "1 child" : fmt::format("{} children", outcome.children);
  Table table{{{"peak"}, {"pid"}, {"", Table::Align::left}, {"of " + all, Table::Align::left}}};
  const Terminal narrow = terminal.no_wider_than(kSummaryWidth);
  for (const analysis::Overview& child : outcome.notable_children) {
    const bool killed = child.process.state == analysis::State::killed;
    if (!killed && child.total.peak_bytes < subject.total.peak_bytes / 10) continue;
    table.add({bytes_text(child.total.peak_bytes), std::to_string(child.pid()), killed ? "killed" : "",
               command_text(child.process, narrow.room(24))},
              killed ? Style::warning : Style::plain);
  }
  if (!table.empty()) return table.print(narrow, 2);
  terminal.line("  and {}, of at most {}", all, bytes_text(outcome.largest_child->total.peak_bytes));
}

void print_next_step_after(const Terminal& terminal, const RunReport& report, const Profile& subject) {
  const RunOutcome& outcome = report.outcome;
  const auto killed = [](const auto& profile) { return profile.process.state == analysis::State::killed; };
  // A run that succeeded has no death to explain: a pipeline ends with SIGPIPE for its writers.
  const bool succeeded = outcome.command && outcome.command->process.exit_code == 0;
  if (report.records_kept || (killed(subject) && !succeeded)) return print_next_step(terminal, subject);
  if (outcome.command && killed(*outcome.command)) return print_next_step(terminal, *outcome.command);
  if (!outcome.still_running.empty()) {
    return print_next_step(terminal, fmt::format("nmt report {}", outcome.still_running.front()),
                           "it is still running");
  }
  std::string again = "nmt run -o run.nmt --";
  for (const std::string& word : report.command) again += " " + shell_word(word);
  const bool fits = again == printable(again) && display_width(again) <= terminal.no_wider_than(kSummaryWidth).room(6);
  print_next_step(terminal, fits ? again : "nmt run -o run.nmt -- COMMAND...", "keep the record, for `nmt sites`");
}

}  // namespace

void print_run_warnings(const Terminal& terminal, const RunReport& report) {
  for (const std::string& warning : report.warnings) {
    terminal.paragraph(printable(warning), terminal.paint(Style::warning, "nmt: "));
  }
}

void print_run_report(const Terminal& terminal, const RunReport& report) {
  const RunOutcome& outcome = report.outcome;
  const Profile* subject = subject_of(outcome);
  if (subject == nullptr) return print_run_warnings(terminal, report);

  terminal.blank_line();
  if (outcome.command) print_process_line(terminal, *outcome.command, "nmt: ");
  print_children(terminal, outcome, *subject);
  terminal.blank_line();
  const bool is_about_child = !outcome.command || subject != &*outcome.command;
  if (is_about_child) print_process_line(terminal, *subject, "Largest: ");
  print_categories(terminal, *subject);
  print_top_stacks(terminal, *subject, kTopStacks);
  if (const auto budget = analysis::jvm_budget(*subject)) print_jvm_warnings(terminal, *budget);
  terminal.blank_line();

  if (report.leaks != nullptr) print_run_leaks(terminal, *report.leaks);
  if (outcome.command && outcome.command->process.signal == SIGKILL) print_death(terminal, *outcome.command);
  print_faults(terminal, *subject);
  if (is_about_child && outcome.command) print_faults(terminal, *outcome.command);
  std::vector<std::string> blind_spots = all_blind_spots(*subject, outcome.command ? *outcome.command : *subject);
  if (outcome.untracked_children != 0) {
    blind_spots.push_back(
        fmt::format("{} of the children went on to a program that was not tracked: a static or setuid "
                    "one, or one started without LD_PRELOAD",
                    outcome.untracked_children));
  }
  print_blind_spots(terminal, blind_spots);
  if (!outcome.still_running.empty()) {
    terminal.line("{} of the children still run; see `nmt ls`.", outcome.still_running.size());
  }
  print_run_warnings(terminal, report);
  print_next_step_after(terminal, report, *subject);
}

void print_run_report_json(const Terminal& terminal, const RunReport& report) {
  const RunOutcome& outcome = report.outcome;
  Json json = outcome.command ? report_json(*outcome.command) : Json{{"process", nullptr}};
  for (const std::string& warning : report.warnings) json["blind_spots"].push_back(warning);
  if (report.leaks != nullptr) json["leaks"] = run_leaks_json(*report.leaks);
  json["children"] = {{"ended", outcome.children},
                      {"untracked", outcome.untracked_children},
                      {"running", outcome.still_running},
                      {"largest", outcome.largest_child ? report_json(*outcome.largest_child) : Json()}};
  terminal.line("{}", json_text(json));
}

}  // namespace nmt::render
