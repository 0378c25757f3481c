#include "render/scan_view.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "render/process_text.h"
#include "render/table.h"
#include "render/text.h"

namespace nmt::render {
namespace {

using analysis::Amount;
using analysis::DamagedBlock;
using analysis::LeakReport;
using analysis::Profile;
using analysis::SiteLeak;

template <class T>
std::span<const T> first_of(const std::vector<T>& all, Extent extent) {
  return std::span{all}.first(std::min(extent.sites, all.size()));
}

double milliseconds(std::chrono::microseconds time) { return static_cast<double>(time.count()) / 1000; }

void print_pause(const Terminal& terminal, std::chrono::microseconds paused) {
  terminal.line("The process was paused for {:.1f} ms.", milliseconds(paused));
}

std::string amount_text(Amount amount) {
  return fmt::format("{} in {}", bytes_text(amount.bytes), counted(amount.count, "block"));
}

Json amount_json(Amount amount) { return {{"bytes", amount.bytes}, {"count", amount.count}}; }

std::string standing_text(const SiteLeak& leak) {
  std::string text = leak.indirect.count == 0 ? "directly lost"
                     : leak.direct.count == 0 ? "indirectly lost"
                                              : fmt::format("{} directly lost", count_text(leak.direct.count));
  if (leak.holds.count != 0) text += fmt::format(", and with them {} of other sites", amount_text(leak.holds));
  return text;
}

void print_leak_totals(const Terminal& terminal, const LeakReport& report) {
  Table table{{{"", Table::Align::left}, {""}, {""}}};
  const auto add = [&](const char* name, Amount amount, Style style) {
    table.add({name, bytes_text(amount.bytes), counted(amount.count, "block")}, style);
  };
  if (report.lost.count != 0) {
    add("directly lost", report.direct, Style::bad);
    add("indirectly lost", report.indirect, Style::plain);
  } else if (report.unproven.count != 0) {
    add("no pointer seen", report.unproven, Style::warning);
  } else {
    add("lost", report.lost, Style::good);
  }
  if (report.suppressed.count != 0) add("suppressed", report.suppressed, Style::dim);
  add("still reachable", report.reachable, Style::plain);
  table.print(terminal);
}

Json leak_figures_json(const Profile& profile, const SiteLeak& leak) {
  return {{"category", profile.category_of(*leak.site).name},
          {"bytes", leak.all.bytes},
          {"count", leak.all.count},
          {"direct", amount_json(leak.direct)},
          {"indirect", amount_json(leak.indirect)},
          {"holds", amount_json(leak.holds)}};
}

Json leak_list_json(const Profile& profile, std::span<const SiteLeak> leaks) {
  Json list = Json::array();
  for (const SiteLeak& leak : leaks) {
    list.emplace_back(leak_figures_json(profile, leak))["frames"] = stack_json(profile.frames(*leak.site));
  }
  return list;
}

std::string_view kind_of(const DamagedBlock& block) {
  return record::kFaultNames[static_cast<std::size_t>(block.kind)];
}

std::string damage_text(const DamagedBlock& block) {
  if (!block.address) {
    return fmt::format("{} of about {} bytes, with the header destroyed", counted(block.count, "block"), block.size);
  }
  return fmt::format("a {}-byte block at {:#x}, from offset {}: {:02x}", block.size, *block.address, block.offset,
                     fmt::join(block.bytes, " "));
}

}  // namespace

std::string unproven_text(Amount unproven) {
  return fmt::format(
      "cannot tell whether {} are lost: no pointer to them was seen, but a Java heap can hold addresses in forms "
      "that a scan cannot see. `nmt why` tells whether they grow",
      amount_text(unproven));
}

void print_leaks(const Terminal& terminal, const Profile& profile, const LeakReport& report, Paused paused,
                 Extent extent, std::string_view lead) {
  print_process_line(terminal, profile, lead);
  const bool is_proven = report.unproven_sites.empty();
  const std::vector<SiteLeak>& leaks = is_proven ? report.leaks : report.unproven_sites;
  for (const SiteLeak& leak : first_of(leaks, extent)) {
    print_site_entry(terminal, amount_text(leak.all), is_proven ? standing_text(leak) : "no pointer seen", profile,
                     *leak.site, extent.frames);
  }
  terminal.blank_line();
  if (leaks.size() > extent.sites) {
    terminal.line("{}; `nmt leaks --top 0` shows all.\n", counted(std::ssize(leaks) - extent.sites, "more site"));
  }
  print_leak_totals(terminal, report);
  if (paused) print_pause(terminal, *paused);
  print_blind_spots(terminal, all_blind_spots(profile));
}

void print_leaks_json(const Profile& profile, const LeakReport& report, Paused paused, Extent extent) {
  Json unproven = amount_json(report.unproven);
  unproven["sites"] = leak_list_json(profile, first_of(report.unproven_sites, extent));
  SiteListPrinter printer{{{"process", process_json(profile.process)},
                           {"bytes", report.lost.bytes},
                           {"count", report.lost.count},
                           {"direct", amount_json(report.direct)},
                           {"indirect", amount_json(report.indirect)},
                           {"suppressed", amount_json(report.suppressed)},
                           {"reachable", amount_json(report.reachable)},
                           {"unproven", std::move(unproven)},
                           {"paused_ms", paused ? Json(milliseconds(*paused)) : Json()}},
                          "leaks"};
  for (const SiteLeak& leak : first_of(report.leaks, extent)) {
    printer.add(leak_figures_json(profile, leak), profile.frames(*leak.site));
  }
  std::vector<std::string> blind_spots = all_blind_spots(profile);
  if (report.unproven.count != 0) blind_spots.push_back(unproven_text(report.unproven));
  printer.finish({{"blind_spots", blind_spots}});
}

void print_run_leaks(const Terminal& terminal, const analysis::RunLeaks& leaks) {
  for (const auto& [profile, groups, bytes] : leaks.worst) {
    print_leaks(terminal, profile, leak_report(profile, groups), {}, kLeaksAtExit, "Leaks: ");
    terminal.blank_line();
  }
  if (leaks.leaking_processes > 1) {
    terminal.line("{} of the {} processes leaked, {} in all.", leaks.leaking_processes, leaks.scanned_processes,
                  amount_text(leaks.lost));
  }
  if (leaks.unproven.count != 0) {
    terminal.paragraph(unproven_text(leaks.unproven), terminal.paint(Style::warning, "Leaks: "));
  } else if (leaks.scanned_processes != 0 && leaks.lost.count == 0) {
    terminal.line("{} {} still reachable at exit{}.", terminal.paint(Style::good, "Nothing is lost;"),
                  amount_text(leaks.reachable),
                  leaks.suppressed.count != 0 ? fmt::format(", {} suppressed", amount_text(leaks.suppressed)) : "");
  }
}

Json run_leaks_json(const analysis::RunLeaks& leaks) {
  Json worst = Json::array();
  for (const auto& [profile, groups, bytes] : leaks.worst) {
    worst.push_back({{"process", process_json(profile.process)},
                     {"bytes", bytes},
                     {"leaks", leak_list_json(profile, leak_report(profile, groups).leaks)}});
  }
  return {{"bytes", leaks.lost.bytes},
          {"count", leaks.lost.count},
          {"suppressed", amount_json(leaks.suppressed)},
          {"reachable", amount_json(leaks.reachable)},
          {"unproven", amount_json(leaks.unproven)},
          {"scanned_processes", leaks.scanned_processes},
          {"leaking_processes", leaks.leaking_processes},
          {"worst", std::move(worst)}};
}

void print_verification(const Terminal& terminal, const analysis::Verification& verification, Extent extent) {
  const Profile& profile = verification.profile;
  print_process_line(terminal, profile);
  std::int64_t unlisted = verification.damaged_count;
  for (const DamagedBlock& block : first_of(verification.damaged, extent)) {
    print_site_entry(terminal, kind_of(block), damage_text(block), profile, *block.site, extent.frames);
    unlisted -= block.count;
  }
  terminal.blank_line();
  if (unlisted != 0) terminal.line("{}; --top N shows more.", counted(unlisted, "more damaged block"));
  const bool is_sound = verification.damaged_count == 0;
  terminal.line("{} among {}.",
                terminal.paint(is_sound ? Style::good : Style::bad,
                               is_sound ? "No damage" : counted(verification.damaged_count, "damaged block")),
                counted(verification.checked_count, "live block"));
  print_pause(terminal, verification.paused);
  print_blind_spots(terminal, all_blind_spots(profile));
}

void print_verification_json(const analysis::Verification& verification, Extent extent) {
  const Profile& profile = verification.profile;
  SiteListPrinter printer{{{"process", process_json(profile.process)},
                           {"checked_count", verification.checked_count},
                           {"damaged_count", verification.damaged_count},
                           {"paused_ms", milliseconds(verification.paused)}},
                          "damaged"};
  for (const DamagedBlock& block : first_of(verification.damaged, extent)) {
    printer.add({{"kind", kind_of(block)},
                 {"size", block.size},
                 {"category", profile.category_of(*block.site).name},
                 {"count", block.count},
                 {"address", block.address ? Json(fmt::format("{:#x}", *block.address)) : Json()},
                 {"offset", block.address ? Json(block.offset) : Json()}},
                profile.frames(*block.site));
  }
  printer.finish({{"blind_spots", all_blind_spots(profile)}});
}

}  // namespace nmt::render
