#include "cli/heap_output/fit.h"

#include <nlohmann/json.hpp>

#include "render/json.h"
#include "render/table.h"
#include "render/text.h"

namespace nmt::cli {
namespace {

namespace fit = heap::fit;
using heap::readable;

void print_parts(const render::Terminal& out, const FitAnswer& answer) {
  using Align = render::Table::Align;
  const std::size_t container = answer.deployment.container;
  render::Table table{{{"category", Align::left}, {"worst case"}, {"share"}, {"needs"}, {"from", Align::left}}};
  for (const fit::Part& part : answer.footprint.parts) {
    const auto need = answer.deployment.needs.find(part.category);
    const bool unknown = part.worst == 0 && part.basis == fit::Basis::assumed;
    table.add({std::string{fit::name_of(part.category)}, unknown ? "?" : readable(part.worst),
               unknown ? "" : render::percent_text(part.worst, container),
               need != answer.deployment.needs.end() ? readable(need->second) : "", part.source});
  }
  const std::size_t total = answer.footprint.worst();
  table.add({"total", readable(total), render::percent_text(total, container)}, render::Style::bold);
  table.print(out, 2);
}

}  // namespace

void print_fit_json(const FitAnswer& answer) {
  using render::Json;
  Json categories = Json::object();
  for (const fit::Part& part : answer.footprint.parts) {
    const auto need = answer.deployment.needs.find(part.category);
    categories[std::string{fit::name_of(part.category)}] = {
        {"bytes", part.worst},
        {"limit_bytes", part.limit ? Json(*part.limit) : Json()},
        {"needed_bytes", need != answer.deployment.needs.end() ? Json(need->second) : Json()},
        {"basis", fit::name_of(part.basis)},
        {"source", part.source}};
  }
  const fit::Verdict& verdict = answer.verdict;
  render::print_json({
      {"fits", verdict.fits},
      {"container_bytes", answer.deployment.container},
      {"total_bytes", answer.footprint.worst()},
      {"spare_bytes", static_cast<std::int64_t>(answer.deployment.container - answer.footprint.worst())},
      {"collector", heap::collector_name(answer.footprint.collector)},
      {"cpus", answer.footprint.cpus},
      {"categories", categories},
      {"breaks_first",
       {{"category", fit::name_of(verdict.category)},
        {"failure", verdict.failure},
        {"explanation", verdict.explanation}}},
      {"suggested_flags", answer.suggestion ? Json(answer.suggestion->flags) : Json()},
      {"suggested_total_bytes", answer.suggestion ? Json(answer.suggestion->footprint.worst()) : Json()},
      {"ignored_flags", answer.ignored},
  });
}

void print_fit_text(const FitAnswer& answer) {
  const render::Terminal out = render::Terminal{stdout}.no_wider_than(110);
  const std::size_t container = answer.deployment.container;
  const std::size_t total = answer.footprint.worst();
  const bool fits = answer.verdict.fits;
  out.line("{}: at worst {} in a container of {}, {} {}.",
           fits ? out.paint(render::Style::good, "Fits") : out.paint(render::Style::bad, "Does not fit"),
           readable(total), readable(container), readable(total > container ? total - container : container - total),
           total > container ? "over" : "to spare");
  out.blank_line();
  print_parts(out, answer);
  out.blank_line();
  out.line("{}", out.paint(render::Style::bold, "What breaks first"));
  out.paragraph(answer.verdict.explanation, "  ");
  if (answer.suggestion) {
    out.blank_line();
    out.line("{} (at worst {})", out.paint(render::Style::bold, "Flags that fit"),
             readable(answer.suggestion->footprint.worst()));
    out.line("  {}", render::shell_line(answer.suggestion->flags));
  } else if (!fits) {
    out.blank_line();
    out.paragraph(
        "No flags fit, not even the smallest limits that are of use. The container must be larger, or the "
        "program must need less or run fewer threads.");
  }
  if (!answer.ignored.empty()) {
    out.blank_line();
    out.paragraph(render::shell_line(answer.ignored), "Not counted: ");
  }
}

}  // namespace nmt::cli
