#include "render/process_text.h"

#include <algorithm>

#include "analysis/ranking.h"
#include "options/options.h"
#include "process/files.h"
#include "record/location.h"
#include "render/text.h"

namespace nmt::render {

std::string fate_text(const analysis::Process& process) {
  const std::string age = duration_text(process.age_ms);
  if (process.state == analysis::State::running) return "running for " + age;
  if (process.signal) return fmt::format("killed by {} after {}", signal_text(*process.signal), age);
  if (process.exit_code) return fmt::format("exited with status {} after {}", *process.exit_code, age);
  return std::string{name_of(process.state)};
}

std::string command_text(const analysis::Process& process, std::size_t width) {
  std::string text = process.command();
  // The program's directory tells the least, so it is the first to go.
  if (text.size() > width) text.erase(0, process.arguments.front().rfind('/') + 1);
  return shorten(printable(text), width);
}

void print_process_line(const Terminal& terminal, const analysis::Profile& profile, std::string_view lead) {
  const analysis::Process& process = profile.process;
  const std::string fate =
      profile.is_snapshot ? "as it was after " + duration_text(process.age_ms) : fate_text(process);
  const std::string rest = fmt::format("pid {}, {}", profile.live_pid.value_or(process.pid), fate);
  const std::size_t room = terminal.no_wider_than(kSummaryWidth).room(lead.size() + rest.size() + 2);
  terminal.line("{}{}  {}", lead, terminal.paint(Style::bold, command_text(process, room)),
                terminal.paint(process.state == analysis::State::killed ? Style::bad : Style::dim, rest));
}

std::vector<std::string> all_blind_spots(const analysis::Profile& profile) {
  std::vector<std::string> blind_spots = profile.blind_spots;
  for (std::string& problem : profile.stacks.symbol_problems()) blind_spots.push_back(std::move(problem));
  return blind_spots;
}

std::vector<std::string> all_blind_spots(const analysis::Profile& first, const analysis::Profile& second) {
  std::vector<std::string> blind_spots = all_blind_spots(first);
  for (std::string& words : all_blind_spots(second)) {
    if (std::ranges::count(blind_spots, words) == 0) blind_spots.push_back(std::move(words));
  }
  return blind_spots;
}

void print_blind_spots(const Terminal& terminal, std::span<const std::string> blind_spots) {
  for (const std::string& words : blind_spots) {
    terminal.paragraph(printable(words), terminal.paint(Style::warning, "Blind spot: "));
  }
}

std::string target_word(const analysis::Profile& profile) {
  if (profile.live_pid) return std::to_string(*profile.live_pid);
  const std::string& path = profile.target.path;
  const bool is_listed =
      path.starts_with(record::kDirectoryPrefix) && path.ends_with(fmt::format("/{}.nmt", profile.process.pid));
  if (is_listed) return std::to_string(profile.process.pid);
  const std::string here = process::real_path(".").value_or(".") + '/';
  const bool is_below_here = path.starts_with(here) && std::isalpha(static_cast<unsigned char>(path[here.size()])) != 0;
  return printable(shell_word(path.substr(is_below_here ? here.size() : 0)));
}

void print_next_step(const Terminal& terminal, std::string_view command, std::string_view purpose) {
  const std::string comment = fmt::format("  # {}", purpose);
  const bool fits = display_width(command) + comment.size() <= terminal.room(6);
  terminal.line("Next: {}{}", terminal.paint(Style::accent, command), terminal.paint(Style::dim, fits ? comment : ""));
}

void print_next_step(const Terminal& terminal, const analysis::Profile& profile) {
  const std::string target = target_word(profile);
  if (profile.process.state == analysis::State::killed) {
    print_next_step(terminal, "nmt why " + target, "what killed it, and what was growing");
  } else if (analysis::telling_order(profile) == analysis::Order::peak) {
    print_next_step(terminal, "nmt sites " + target + " --at-peak", "the stacks that held the most");
  } else {
    print_next_step(terminal, "nmt sites " + target, "the stacks that hold it; `nmt why` tells what grows");
  }
}

std::string ceiling_text(record::Ceiling ceiling) {
  if (!ceiling.is_set()) return {};
  return fmt::format("{} {}", bytes_text(static_cast<std::int64_t>(ceiling.bytes)),
                     options::kActionNames[static_cast<std::size_t>(ceiling.action)]);
}

}  // namespace nmt::render
