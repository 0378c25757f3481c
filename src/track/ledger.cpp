#include "track/ledger.h"

#include "base/lock.h"
#include "record/totals.h"
#include "track/arena.h"

namespace nmt::track {
namespace {

using record::Cell;
using record::SiteId;

constexpr std::uint32_t kFewestCells = 32;
constexpr std::uint32_t kMostCells = 8192;
// A table grows when it has been turned over this often.
constexpr std::uint32_t kEvictionsPerCell = 8;

std::uint16_t lock_site(record::Site& site) noexcept {
  std::uint16_t version = 0;
  wait_until([&] {
    version = shared::load(site.version);
    return version % 2 == 0 && shared::replace(site.version, version, static_cast<std::uint16_t>(version + 1));
  });
  return version;
}

[[gnu::no_sanitize("thread")]] void finish_move(record::Ledger& ledger, Cell& cell) noexcept {
  at(ledger.moving).totals = ledger.moved_totals;
  shared::store(cell.site, SiteId::none);
  shared::store(ledger.moving, SiteId::none);
  shared::keep_order();
  cell.totals = {};
}

// The journal in the ledger makes this exact for a reader, wherever a kill cuts it short.
void empty_cell(record::Ledger& ledger, Cell& cell) noexcept {
  if (cell.site == SiteId::none) return;
  record::Site& site = at(cell.site);
  const std::uint16_t version = lock_site(site);
  ledger.moved_totals = site.totals;
  record::add_to(ledger.moved_totals, cell.totals);
  shared::store(ledger.moving, cell.site);
  shared::keep_order();
  finish_move(ledger, cell);
  shared::store(site.version, static_cast<std::uint16_t>(version + 2));
}

bool replace_cells(ThreadState& thread, std::uint32_t count, arena::Need need) noexcept {
  const auto cells = make<Cell>(need, count);
  if (!cells) return false;
  for (Cell& cell : std::span{thread.cells, thread.ledger->table.count}) empty_cell(*thread.ledger, cell);
  shared::store(thread.ledger->table, {cells, count});
  thread.cells = &at(cells);
  thread.cell_mask = count - 1;
  return true;
}

}  // namespace

bool open_ledger(ThreadState& thread) noexcept {
  if (thread.ledger == nullptr) {
    const auto ledger = make<record::Ledger>(arena::Need::essential);
    if (!ledger) return false;
    thread.ledger = &at(ledger);
  }
  return replace_cells(thread, kFewestCells, arena::Need::essential);
}

Cell& claim_cell(ThreadState& thread, SiteId site) noexcept {
  const std::uint32_t count = thread.cell_mask + 1;
  if (count < kMostCells && ++thread.evictions > count * kEvictionsPerCell) {
    thread.evictions = 0;
    replace_cells(thread, count * 4, arena::Need::optional);
  }
  Cell& cell = cell_place(thread, site);
  empty_cell(*thread.ledger, cell);
  cell.category = at(site).category;
  shared::store(cell.site, site);
  return cell;
}

void finish_abandoned_moves() noexcept {
  for (ThreadState* thread = newest_thread_state(); thread != nullptr; thread = thread->older) {
    record::Ledger& ledger = *thread->ledger;
    // The copy of the record may be newer than this process's memory.
    thread->cells = &at(ledger.table.cells);
    thread->cell_mask = ledger.table.count - 1;
    if (ledger.moving != SiteId::none) finish_move(ledger, cell_place(*thread, ledger.moving));
  }
  for_each_in_record<record::Site>([](record::Site& site) { site.version &= 0xfffe; });
}

}  // namespace nmt::track
