#include "render/death_text.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "render/text.h"

namespace nmt::render {

std::string cause_text(const analysis::Death& death) {
  if (death.cause == analysis::Death::Cause::oom_kill) return "The OOM killer ended it.";
  return death.signal ? fmt::format("{} ended it.", signal_text(*death.signal))
                      : "What killed it is unknown; it may also have exited past libc, as Go does.";
}

void print_death(const Terminal& terminal, const analysis::Profile& profile) {
  const std::optional<analysis::Death> death = analysis::death_of(profile);
  if (death) terminal.paragraph(printable(death->evidence), terminal.paint(Style::bad, cause_text(*death)) + " ");
}

Json death_json(const std::optional<analysis::Death>& death) {
  if (!death) return {};
  const auto or_null = [](const auto& value) { return value ? Json(*value) : Json(); };
  return {{"cause", name_of(death->cause)},
          {"signal", or_null(death->signal)},
          {"evidence", death->evidence},
          {"unix_ms", or_null(death->unix_ms)},
          {"resident_bytes", or_null(death->resident_bytes)}};
}

}  // namespace nmt::render
