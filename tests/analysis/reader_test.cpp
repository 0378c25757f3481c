#include <catch2/catch.hpp>

#include "analysis/made_record.h"

namespace nmt::test {

using namespace record;

TEST_CASE("a site's figures include what threads have not moved to it yet", "[reader]") {
  const analysis::Profile profile = rich_record().read();
  const analysis::Usage& app = profile.category(Category::app).usage;
  CHECK(app.malloc_bytes == 600);
  CHECK(app.malloc_count == 6);
  CHECK(app.allocations == 7);
  CHECK(profile.process.command() == "made up");
}

TEST_CASE("a kill in the middle of moving a cell counts it once", "[reader]") {
  MadeRecord made;
  const Ref<Site> site = made.site({}, {{3, 30}});
  made.at(site).version = 1;
  const CellTable table{made.add(Cell{.totals = {{1, 10}}, .site = id_of(site)}), 1};
  made.add(Ledger{.moved_totals = {{3, 30}}, .table = table, .moving = id_of(site)});
  CHECK(made.read().total.bytes() == 30);
}

TEST_CASE("mappings count as reserved and committed, and the total leaves out the tracker", "[reader]") {
  const analysis::Profile profile = rich_record().read();
  const analysis::Usage& heap = profile.category(Category::heap).usage;
  CHECK(heap.reserved_bytes == 1 << 20);
  CHECK(heap.committed_bytes == 4096);
  CHECK(heap.malloc_count == 0);
  CHECK(profile.total.bytes() == 600 + 4096);
  // Six blocks of 100 bytes: 16 of header and 12 of guard each.
  CHECK(profile.category(Category::tracker).usage.malloc_bytes == 6 * 28);
}

TEST_CASE("a stack has the record's names, a runtime's labels and the mark of a cut", "[reader]") {
  const analysis::Profile profile = rich_record().read();
  const analysis::Stack stack = profile.frames(profile.sites.front());
  REQUIRE(stack.size() == 3);
  CHECK(stack[0]->function == "made_function");
  CHECK(stack[0]->module == "libmade.so");
  CHECK(stack[0]->line == 7);
  CHECK(stack[1]->function == "Made.run");
  CHECK(stack[2]->is_cut());
  CHECK(profile.stacks.symbol_problems().empty());
}

TEST_CASE("a binary that is not here is named as the reason for frames without names", "[reader]") {
  MadeRecord made;
  made.site(made.stack({make_frame(made.module("/nowhere/gone"), 0x10)}), {{1, 1}});
  const analysis::Profile profile = made.read();
  CHECK(profile.frames(profile.sites.front()).front()->name() == "gone+0x10");
  REQUIRE(profile.stacks.symbol_problems().size() == 1);
  CHECK_THAT(profile.stacks.symbol_problems().front(), Catch::Contains("/nowhere/gone"));
}

TEST_CASE("history follows the timeline, with or without a series", "[reader]") {
  MadeRecord made = rich_record();
  const Ref<Site> steady = made.site({}, {{1, 50}});
  made.at(steady).series_or_since = 2;
  made.at(steady).sampled_bytes = 50;
  const analysis::Profile profile = made.read();
  REQUIRE(profile.timeline.buckets.size() == 3);
  CHECK(profile.sites.front().history.floors == std::vector<std::uint64_t>{100, 200, 300});
  CHECK(profile.sites.back().history.floor(0) == 0);
  CHECK(profile.sites.back().history.floor(1) == 50);
}

TEST_CASE("a peak includes a thread's rise that the account was never told of", "[reader]") {
  MadeRecord made;
  made.site({}, {{2, 900}, {1, 800}});
  Ledger ledger{};
  ledger.drift[0].highest = 900;
  made.add(ledger);
  const analysis::Profile profile = made.read();
  CHECK(profile.category(Category::app).usage.peak_bytes == 900);
  CHECK(profile.total.peak_bytes == 900);
}

TEST_CASE("a record that says running, and that nobody holds, is of a killed process", "[reader]") {
  MadeRecord made;
  made.header().process.state = State::running;
  const analysis::Profile profile = made.read();
  CHECK(profile.process.state == analysis::State::killed);
  CHECK_FALSE(profile.live_pid);
  CHECK_FALSE(profile.process.signal);
}

TEST_CASE("what did not fit into the record is a blind spot", "[reader]") {
  MadeRecord made;
  CHECK(made.read().blind_spots.empty());
  made.header().losses.stacks = 1;
  REQUIRE(made.read().blind_spots.size() == 1);
  CHECK_THAT(made.read().blind_spots.front(), Catch::Contains("no stack"));
}

}  // namespace nmt::test
