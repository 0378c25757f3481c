#include "record/totals.h"

#include <bit>

namespace nmt::record {
namespace {

std::span<const Cell> cells_of(const View& view, const Ledger& ledger) noexcept {
  const CellTable table = shared::load(ledger.table);
  return std::has_single_bit(table.count) ? view.array(table.cells, table.count) : std::span<const Cell>{};
}

template <class Visit>
void for_each_cell(const View& view, Visit visit) noexcept {
  view.for_each<Ledger>([&](const Ledger& ledger) {
    for (const Cell& cell : cells_of(view, ledger)) {
      if (const SiteId id = shared::load(cell.site); id != SiteId::none) visit(cell, id);
    }
  });
}

// Frees are read first: a block that comes and goes in between then shows as live, and never as less than nothing.
// The loads race with the owner's 16-byte stores by design.
[[gnu::no_sanitize("thread")]] Totals read_racing(const Totals& totals) noexcept {
  Totals copy;
  copy.freed = totals.freed;
  shared::keep_order();
  copy.allocated = totals.allocated;
  shared::keep_order();
  return copy;
}

}  // namespace

std::size_t TotalsReader::scratch_size(const View& view) noexcept {
  // A damaged file could name the same cells many times over.
  const std::size_t most = view.used_bytes() / sizeof(Site);
  std::size_t cells = 0;
  for_each_cell(view, [&](const Cell&, SiteId) { ++cells; });
  return std::bit_ceil(std::min(cells, most) * 2 + 64);
}

TotalsReader::TotalsReader(const View& view, std::span<Gathered> scratch) noexcept : view_(view), scratch_(scratch) {
  std::ranges::fill(scratch_, Gathered{});
  std::size_t room = scratch_.size() * 3 / 4;
  for_each_cell(view, [&](const Cell& cell, SiteId id) {
    const Site* site = view.find(id);
    if (site == nullptr || !complete_) return;
    if (room == 0) {
      complete_ = false;
      return;
    }
    const std::uint16_t version = shared::load(site->version);
    const Totals totals = read_racing(cell.totals);
    if (shared::load(cell.site) != id) return;
    Gathered& entry = entry_for(id);
    if (entry.site == SiteId::none) {
      entry = {{}, id, version};
      --room;
    }
    add_to(entry.totals, totals);
  });
}

TotalsReader::Gathered& TotalsReader::entry_for(SiteId id) const noexcept {
  // Sites are visited in order, so neighbours stay neighbours. An odd stride leaves such a run, and reaches every
  // entry.
  constexpr std::size_t kRun = 64;
  const auto number = static_cast<std::size_t>(id);
  for (std::size_t probe = (number / kRun * 0x9e3779b97f4a7c15 >> 32) + number;; probe += kRun + 1) {
    Gathered& entry = scratch_[probe & (scratch_.size() - 1)];
    if (entry.site == id || entry.site == SiteId::none) return entry;
  }
}

Totals TotalsReader::of(const Site& site) const noexcept {
  if (!complete_) return ask_every_thread(site);
  const Gathered& entry = entry_for(id_of(view_.ref(site)));
  const std::uint16_t version = entry.site == SiteId::none ? shared::load(site.version) : entry.version;
  Totals totals = read_racing(site.totals);
  if (version % 2 != 0 || shared::load(site.version) != version) return ask_every_thread(site);
  add_to(totals, entry.totals);
  return totals;
}

Totals TotalsReader::ask_every_thread(const Site& site) const noexcept {
  const SiteId id = id_of(view_.ref(site));
  constexpr int kAttempts = 50;
  Totals totals{};
  for (int attempt = 1; attempt <= kAttempts; ++attempt) {
    const std::uint16_t version = shared::load(site.version);
    Totals own = read_racing(site.totals);
    totals = {};
    view_.for_each<Ledger>([&](const Ledger& ledger) {
      const auto cells = cells_of(view_, ledger);
      if (shared::load(ledger.moving) == id) {
        own = read_racing(ledger.moved_totals);
      } else if (!cells.empty()) {
        const Cell& cell = cells[static_cast<std::size_t>(id) & (cells.size() - 1)];
        if (shared::load(cell.site) == id) add_to(totals, read_racing(cell.totals));
      }
    });
    add_to(totals, own);
    // A version that stays odd belongs to a thread that is dead or stopped, and then its journal has told the truth.
    const bool unchanged = shared::load(site.version) == version;
    if (unchanged && (version % 2 == 0 || attempt >= 3)) break;
  }
  return totals;
}

}  // namespace nmt::record
