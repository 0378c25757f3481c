#include "track/tracked.h"

#include <stdexcept>
#include <utility>

#include "base/split.h"
#include "stack/symbols.h"

namespace nmt::test {

Words track_program(Words words) {
  words.at(0) = program("track/" + words.at(0));
  return words;
}

Words steps(std::string_view script) {
  Words words{"steps"};
  while (!script.empty()) {
    words.emplace_back(take_until(script, ';'));
    if (script.starts_with(' ')) script.remove_prefix(1);
  }
  return track_program(words);
}

Ended run_tracked(const Words& command, const std::string& options) {
  const TempDir folder;
  const Outcome outcome = run(command, preloaded(options + " -o " + folder / "record"));
  INFO(outcome.err);
  return {outcome, analysis::open_profile(folder / "record")};
}

Ended run_to_success(const Words& command, const std::string& options) {
  Ended ended = run_tracked(command, options);
  constexpr std::size_t kShown = 3000;
  INFO(options << '\n' << ended.err.substr(std::max(ended.err.size(), kShown) - kShown));
  REQUIRE(ended.status == 0);
  return ended;
}

Stepped::Stepped(const Words& command, const std::string& options)
    : process_(command, preloaded(options + " -o " + folder_ / "record")) {}

std::string Stepped::run_to(const std::string& stop) {
  process_.allow_seconds(300);
  if (std::exchange(is_waiting_, true)) process_.send("\n");
  return process_.wait_for_line("at " + stop);
}

Profile Stepped::profile_at(const std::string& stop) {
  run_to(stop);
  return profile();
}

Outcome Stepped::kill() {
  process_.kill(SIGKILL);
  return finish();
}

analysis::Usage usage_of(const Profile& profile, std::string_view category) {
  const auto found = profile.find_category(category);
  if (!found) throw std::runtime_error{"no category " + std::string{category}};
  return profile.category(*found).usage;
}

Words functions_of(const Profile& profile, analysis::StackId stack) {
  Words names;
  for (const analysis::Frame* frame : profile.stacks.frames(stack)) {
    constexpr std::string_view kUnnamed = "(anonymous namespace)::";
    const std::string_view name = frame->function;
    names.emplace_back(stack::without_parameters(name.substr(name.starts_with(kUnnamed) ? kUnnamed.size() : 0)));
  }
  return names;
}

std::vector<analysis::Site> sites_of(const Profile& profile, const std::string& function) {
  std::vector<analysis::Site> sites;
  std::ranges::copy_if(profile.sites, std::back_inserter(sites), [&](const analysis::Site& site) {
    return std::ranges::count(functions_of(profile, site.stack), function) != 0;
  });
  return sites;
}

analysis::Site sum_of(const Profile& profile, const std::string& function) {
  analysis::Site sum;
  for (const analysis::Site& site : sites_of(profile, function)) {
    sum.stack = site.stack;
    sum.bytes += site.bytes;
    sum.count += site.count;
    sum.reserved_bytes += site.reserved_bytes;
    sum.allocations += site.allocations;
  }
  return sum;
}

std::size_t occurrences(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string_view::npos; at += part.size()) ++count;
  return count;
}

Words reports_in(std::string_view errors) {
  Words reports;
  while (!errors.empty()) {
    if (reports.empty() || errors.starts_with("nmt: ")) reports.emplace_back();
    reports.back().append(take_until(errors, '\n')) += '\n';
  }
  return reports;
}

std::string stack_under(std::string_view report, const std::string& title) {
  const std::size_t start = report.find(title + "\n");
  if (start == std::string_view::npos) return "";
  report.remove_prefix(start + title.size());
  std::size_t end = 0;
  while (report.substr(end).starts_with("\n      ")) end = report.find('\n', end + 1);
  return std::string{report.substr(0, end)};
}

}  // namespace nmt::test
