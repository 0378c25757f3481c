#include "render/rss_view.h"

#include <nlohmann/json.hpp>

#include "render/table.h"
#include "render/text.h"

namespace nmt::render {

void print_rss(const Terminal& terminal, const analysis::RssAccount& account) {
  if (account.bytes) {
    Table table{{{"where RSS went", Table::Align::left}, {"resident"}, {"share"}, {"", Table::Align::left}}};
    const auto add = [&](const std::string& name, std::int64_t bytes, std::string_view meaning, Style style) {
      table.add({name, bytes_text(bytes), percent_text(bytes, *account.bytes), std::string{meaning}}, style);
    };
    for (const analysis::RssPart& part : account.parts) add(part.name, part.bytes, part.meaning, Style::plain);
    const bool is_large = account.unexplained_bytes > *account.bytes / 20;
    add("unexplained", account.unexplained_bytes, is_large ? "mapped past libc, by bare system calls" : "",
        is_large ? Style::warning : Style::dim);
    add("RSS", *account.bytes,
        account.swapped_bytes != 0 ? fmt::format("and {} in swap", bytes_text(account.swapped_bytes)) : "",
        Style::bold);
    table.print(terminal);
  }
  if (!account.note.empty()) terminal.paragraph(printable(account.note));
}

Json rss_json(const analysis::RssAccount& account) {
  const auto if_known = [&](std::int64_t bytes) { return account.bytes ? Json(bytes) : Json(); };
  Json parts = Json::object();
  for (const analysis::RssPart& part : account.parts) parts[part.name] = part.bytes;
  return {{"bytes", if_known(account.bytes.value_or(0))},
          {"unexplained_bytes", if_known(account.unexplained_bytes)},
          {"parts", std::move(parts)},
          {"swapped_bytes", if_known(account.swapped_bytes)},
          {"note", account.note.empty() ? Json() : Json(account.note)}};
}

}  // namespace nmt::render
