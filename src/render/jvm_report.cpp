#include "render/jvm_report.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "render/table.h"
#include "render/text.h"

namespace nmt::render {
namespace {

using analysis::JvmBudget;

bool is_bound_by_ceiling(const JvmBudget::Item& item) {
  return item.ceiling_bytes && item.bound() == item.ceiling_bytes;
}

std::string bound_by(const JvmBudget& budget, const JvmBudget::Item& item) {
  if (is_bound_by_ceiling(item))
    return fmt::format("nmt's ceiling; {} allows {}", item.flag,
                       item.flag_bytes ? bytes_text(*item.flag_bytes) : "any size");
  if (&item == &budget.other) return "no flag: gc, internal, app and the tracker";
  if (&item == &budget.direct) return fmt::format("{}, for ByteBuffers only", item.flag);
  if (&item == &budget.thread) {
    return fmt::format("{} of {}; the stacks of {}", item.flag, bytes_text(budget.stack_bytes),
                       counted(budget.threads, "thread"));
  }
  return item.flag_bytes ? std::string{item.flag} : fmt::format("{} is not set", item.flag);
}

std::vector<std::string> row_of(const JvmBudget& budget, const JvmBudget::Item& item, std::string_view title) {
  const std::optional<std::int64_t> bound = item.bound();
  return {std::string{title}, bytes_text(item.bytes), bound ? bytes_text(*bound) : "none", bound_by(budget, item)};
}

std::vector<std::string> warnings_of(const JvmBudget& budget) {
  std::vector<std::string> warnings;
  if (budget.container_bytes && budget.fits() == false) {
    const JvmBudget::Item* const roomiest =
        std::ranges::max(budget.parts(), {}, [](const JvmBudget::Item* item) { return item->needed() - item->bytes; });
    warnings.push_back(fmt::format(
        "the JVM's bounds cannot all fit: it may grow to {}, which is {} more than the container's limit of {}, and "
        "the kernel would kill it before any OutOfMemoryError. The most room to grow is in {}: {} under {}.",
        bytes_text(budget.needed()), bytes_text(budget.needed() - *budget.container_bytes),
        bytes_text(*budget.container_bytes), roomiest->name, bytes_text(roomiest->needed() - roomiest->bytes),
        is_bound_by_ceiling(*roomiest) ? "nmt's ceiling" : roomiest->flag));
  }
  if (const JvmBudget::Item& direct = budget.direct;
      !direct.ceiling_bytes && direct.flag_bytes && direct.bytes > *direct.flag_bytes) {
    warnings.push_back(fmt::format(
        "direct memory is {} past {}, which does not count Unsafe, Netty or FFM. --max-direct-memory bounds them all.",
        bytes_text(direct.bytes - *direct.flag_bytes), direct.flag));
  }
  return warnings;
}

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json item_json(const JvmBudget::Item& item) {
  return {{"bytes", item.bytes},
          {"flag", item.flag.empty() ? Json() : Json(item.flag)},
          {"flag_bytes", or_null(item.flag_bytes)},
          {"bound_bytes", or_null(item.bound())}};
}

}  // namespace

void print_jvm_budget(const Terminal& terminal, const JvmBudget& budget) {
  terminal.line("{}",
                terminal.paint(Style::bold, printable(fmt::format("Java {}, HotSpot {}, {} collector", budget.version,
                                                                  budget.release, budget.collector))));
  Table table{{{"category", Table::Align::left}, {"held"}, {"bound"}, {"set by", Table::Align::left}}};
  for (const JvmBudget::Item* part : budget.parts()) {
    table.add(row_of(budget, *part, part->name));
    if (part == &budget.metaspace && budget.class_space.bytes != 0) {
      table.add(row_of(budget, budget.class_space, "  class space"), Style::dim);
    }
  }
  table.add({"sum", bytes_text(budget.held()), bytes_text(budget.needed()), "the bounds, and what is held without one"},
            Style::bold);
  table.add({"container", "", budget.container_bytes ? bytes_text(*budget.container_bytes) : "",
             budget.container_bytes ? "the cgroup's memory limit" : "no memory limit is known"},
            budget.fits() == false ? Style::warning : Style::plain);
  table.print(terminal);
  print_jvm_warnings(terminal, budget);
  terminal.blank_line();
}

void print_jvm_warnings(const Terminal& terminal, const JvmBudget& budget) {
  for (const std::string& warning : warnings_of(budget)) {
    terminal.blank_line();
    terminal.paragraph(warning, terminal.paint(Style::warning, "Warning: "));
  }
}

Json jvm_json(const JvmBudget& budget) {
  Json bounds = Json::object();
  for (const JvmBudget::Item* part : budget.parts()) bounds[std::string{part->name}] = item_json(*part);
  return {{"version", budget.version},
          {"release", budget.release},
          {"collector", budget.collector},
          {"threads", budget.threads},
          {"stack_bytes", budget.stack_bytes},
          {"bounds", std::move(bounds)},
          {"class_space", item_json(budget.class_space)},
          {"bytes", budget.held()},
          {"bound_bytes", budget.needed()},
          {"container_limit_bytes", or_null(budget.container_bytes)},
          {"fits", or_null(budget.fits())},
          {"warnings", warnings_of(budget)}};
}

}  // namespace nmt::render
