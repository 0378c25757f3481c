#include "render/top/sites_screen.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <unordered_set>

#include "process/error.h"
#include "render/growth_text.h"
#include "render/json.h"
#include "render/process_text.h"
#include "render/stack_text.h"
#include "render/table.h"
#include "render/text.h"

namespace nmt::render::top {
namespace {

using analysis::Site;
using analysis::Suspect;

constexpr std::size_t kMostRows = 200;
constexpr std::array kOrderNames{"growth", "bytes", "allocations"};

class StackScreen : public Screen {
 public:
  StackScreen(SitesScreen& sites, record::SiteId site) : sites_(sites), site_(site) {}
  void refresh() override { sites_.refresh(); }
  Page page(std::size_t width) const override { return sites_.stack_page(site_, width); }

 private:
  SitesScreen& sites_;
  record::SiteId site_;
};

void add_wrapped(std::vector<Line>& lines, std::string_view text, std::size_t width, Style style = Style::plain) {
  for (std::string& line : wrap(text, width)) lines.push_back({std::move(line), style});
}

}  // namespace

SitesScreen::SitesScreen(analysis::Watch& watch, analysis::Target target)
    : watch_(watch), target_(std::move(target)), now_(std::make_unique<Reading>(watch_.read(target_))) {
  rank_rows();
}

void SitesScreen::refresh() {
  if (!now_->profile.live_pid) return;
  try {
    before_ = std::exchange(now_, std::make_unique<Reading>(watch_.read(target_)));
    trouble_.clear();
    rank_rows();
  } catch (const Error& error) {
    trouble_ = printable(error.what());
  }
}

// Since the reading before, or else since the start.
double SitesScreen::allocation_rate(const Site& site) const {
  const Site* earlier = before_ ? before_->profile.find(site.id) : nullptr;
  const std::uint64_t known = std::min(earlier != nullptr ? earlier->allocations : 0, site.allocations);
  const std::int64_t elapsed_ms = now_->profile.process.age_ms - (before_ ? before_->profile.process.age_ms : 0);
  return elapsed_ms > 0 ? 1000 * static_cast<double>(site.allocations - known) / static_cast<double>(elapsed_ms) : 0;
}

SitesScreen::Row SitesScreen::row_of(const Site& site) const {
  return {&site, nullptr, site.bytes, site.count, allocation_rate(site)};
}

SitesScreen::Row SitesScreen::row_of(const Suspect& suspect) const {
  Row row{&suspect.lead(), &suspect, suspect.bytes, suspect.count, 0};
  for (const Suspect::Member& member : suspect.members) row.allocations_per_second += allocation_rate(*member.site);
  return row;
}

void SitesScreen::rank_rows() {
  rows_.clear();
  std::unordered_set<const Site*> accused;
  for (const Suspect& suspect : now_->diagnosis.growth.suspects) {
    rows_.push_back(row_of(suspect));
    for (const Suspect::Member& member : suspect.members) accused.insert(member.site);
  }
  for (const Site& site : now_->profile.sites) {
    if (!accused.contains(&site)) rows_.push_back(row_of(site));
  }
  std::erase_if(rows_, [&](const Row& row) {
    const bool is_empty = row.bytes == 0 && row.allocations_per_second == 0 && row.suspect == nullptr;
    return is_empty || (category_ && row.site->category != *category_);
  });
  const std::size_t kept = std::min(rows_.size(), kMostRows);
  std::ranges::partial_sort(rows_, rows_.begin() + kept, std::greater{}, [&](const Row& row) {
    const double first = order_ == Order::growth  ? row.growth()
                         : order_ == Order::bytes ? 0
                                                  : row.allocations_per_second;
    return std::tuple{first, row.bytes, row.site->id};
  });
  rows_.erase(rows_.begin() + kept, rows_.end());
}

bool SitesScreen::press(int key) {
  if (key == 's') {
    order_ = static_cast<Order>((static_cast<std::size_t>(order_) + 1) % kOrderNames.size());
  } else if (key == 'c') {
    const std::vector<analysis::Category>& categories = now_->profile.categories;
    std::size_t next = category_ ? record::index_of(*category_) + 1 : 0;
    while (next < categories.size() && categories[next].usage.allocations == 0) ++next;
    category_ = next < categories.size() ? std::optional{static_cast<record::Category>(next)} : std::nullopt;
  } else {
    return false;
  }
  rank_rows();
  return true;
}

std::unique_ptr<Screen> SitesScreen::open(std::size_t row) {
  return std::make_unique<StackScreen>(*this, rows_[row].site->id);
}

std::string SitesScreen::plot_of(const Row& row, std::size_t width) const {
  const analysis::TimeAxis& axis = now_->diagnosis.growth.axis;
  return row.suspect != nullptr ? sparkline(axis, row.suspect->curve, row.suspect->growth.since, width)
                                : sparkline(axis, axis.curve_of(row.site->history, row.bytes), 0, width);
}

std::vector<Line> SitesScreen::summary(std::size_t width) const {
  const auto& [profile, diagnosis] = *now_;
  std::vector<Line> lines{{fmt::format("pid {}, {}: {}", profile.live_pid.value_or(profile.process.pid),
                                       fate_text(profile.process), shorten(printable(profile.process.command()), 200)),
                           Style::bold}};
  if (!trouble_.empty())
    add_wrapped(lines, "It has ended, it seems; this is the last state seen. " + trouble_, width, Style::warning);
  add_wrapped(lines, holdings_text(profile), width);
  add_wrapped(lines, headline(profile, diagnosis), width, verdict_style(diagnosis));
  for (const std::string& note : diagnosis_notes(profile, diagnosis)) add_wrapped(lines, note, width);
  if (!profile.blind_spots.empty())
    lines.push_back({"There are blind spots; `nmt report` names them.", Style::warning});
  lines.emplace_back();
  return lines;
}

Page SitesScreen::page(std::size_t width) const {
  const analysis::Profile& profile = now_->profile;
  const std::size_t room = std::clamp<std::size_t>(width, 80, 200) - 46;
  const bool is_wide = width >= 100;
  Table table{{{"growth"},
               {"held"},
               {"blocks"},
               {"allocs/s"},
               {"history"},
               {"category", Table::Align::left},
               {"where", Table::Align::left}}};
  for (const Row& row : rows_) {
    const analysis::Stack stack =
        row.suspect != nullptr ? stack_from_origin(profile, *row.suspect) : profile.frames(*row.site);
    table.add({row.suspect != nullptr ? rate_text(row.growth()) : "", bytes_text(row.bytes),
               is_wide ? count_text(row.count) : "", count_text(std::llround(row.allocations_per_second)),
               plot_of(row, 8), is_wide ? profile.category_of(*row.site).name : "",
               where_text(profile, *row.site, stack, is_wide ? room - 20 : room)});
  }
  const std::string shown = category_ ? printable(profile.category(*category_).name) : "all";
  Page page{.heading = summary(width),
            .keys = fmt::format("Enter stack  Esc back  s sort: {}  c category: {}",
                                kOrderNames.at(static_cast<std::size_t>(order_)), shown)};
  if (rows_.empty()) return page;
  const std::vector<std::string> text = table.lines({nullptr, width, false});
  page.heading.push_back({text.front(), Style::dim});
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    page.rows.push_back({text[row + 1], rows_[row].suspect != nullptr ? Style::bad : Style::plain});
  }
  return page;
}

Page SitesScreen::stack_page(record::SiteId id, std::size_t width) const {
  const analysis::Profile& profile = now_->profile;
  const analysis::GrowthReport& growth = now_->diagnosis.growth;
  Page page{.heading = summary(width), .keys = "Esc back"};
  const Site* site = profile.find(id);
  if (site == nullptr) return page;
  const auto suspect = std::ranges::find_if(growth.suspects, [&](const Suspect& candidate) {
    return std::ranges::count(candidate.members, site, &Suspect::Member::site) > 0;
  });
  const Row row = suspect != growth.suspects.end() ? row_of(*suspect) : row_of(*site);
  if (row.suspect != nullptr) {
    page.heading.push_back(
        {rate_text(row.growth()) + "  " + holding_text(profile, growth.axis, *row.suspect), Style::bad});
    if (row.suspect->members.size() > 1) page.heading.push_back({callers_text(*row.suspect)});
  } else {
    page.heading.push_back({fmt::format("{} in {} ({})", bytes_text(row.bytes), counted(row.count, "block"),
                                        printable(profile.category_of(*site).name))});
  }
  page.heading.insert(page.heading.end(), {{plot_of(row, std::clamp<std::size_t>(width, 2, 60))}, {}});
  for (const analysis::Frame* frame : profile.frames(*site)) page.rows.push_back({frame_text(*frame)});
  if (page.rows.empty()) page.rows.push_back({where_text(profile, *site, {}, width)});
  return page;
}

void SitesScreen::print_as_json() const {
  const analysis::Profile& profile = now_->profile;
  const bool can_tell = now_->diagnosis.growth.cannot_tell.empty();
  Json categories = Json::object();
  for (const analysis::Category& category : profile.categories) categories[category.name] = usage_json(category.usage);
  SiteListPrinter printer{
      {{"process", process_json(profile.process)}, {"categories", categories}, {"total", usage_json(profile.total)}},
      "sites"};
  for (const Row& row : rows_) {
    printer.add({{"category", profile.category_of(*row.site).name},
                 {"bytes", row.bytes},
                 {"count", row.count},
                 {"bytes_per_second", can_tell ? Json(row.growth()) : Json()},
                 {"allocations_per_second", row.allocations_per_second}},
                profile.frames(*row.site));
  }
  printer.finish();
}

}  // namespace nmt::render::top
