#include "analysis/diff.h"

#include <catch2/catch.hpp>

#include "analysis/made_record.h"
#include "analysis/ranking.h"

namespace nmt::test {

using namespace record;

TEST_CASE("sites match across runs that loaded their libraries in another order", "[diff]") {
  MadeRecord first;
  const ModuleId zip = first.module("/a/libz.so", "z");
  first.site(first.stack({make_frame(zip, 16)}), {{1, 100}});
  first.site(first.stack({make_frame(zip, 32)}), {{2, 70}});
  first.site(first.stack({make_frame(zip, 48)}), {{1, 5}});
  MadeRecord second;
  const ModuleId other = second.module("/b/libother.so", "other");
  const ModuleId moved_zip = second.module("/b/libz.so", "z");
  second.site(second.stack({make_frame(other, 32)}), {{1, 9}});
  second.site(second.stack({make_frame(moved_zip, 16)}), {{4, 400}});
  second.site(second.stack({make_frame(moved_zip, 48)}), {{1, 5}});

  const analysis::Profile before = first.read();
  const analysis::Profile after = second.read();
  const analysis::Diff diff = analysis::diff_of(before, after);
  REQUIRE(diff.sites.size() == 3);
  CHECK(diff.sites[0].bytes == 300);
  CHECK(diff.sites[0].count == 3);
  CHECK(diff.sites[1].bytes == 9);
  CHECK(diff.sites[2].bytes == -70);
  CHECK(diff.sites[2].profile == &before);
  CHECK(diff.total.bytes() == 239);
}

TEST_CASE("sites of two builds match by function, and never by address", "[diff]") {
  const auto build = [](std::string_view id, std::uint64_t parse_at, std::uint64_t print_at, std::uint64_t parsed) {
    MadeRecord made;
    const ModuleId program = made.module("/nowhere/program", id);
    made.add(Name{make_frame(program, parse_at), {made.text("parse"), {}, static_cast<std::uint32_t>(parse_at)}});
    made.add(Name{make_frame(program, print_at), {made.text("print"), {}, static_cast<std::uint32_t>(print_at)}});
    made.site(made.stack({make_frame(program, parse_at)}), {{1, parsed}});
    made.site(made.stack({make_frame(program, print_at)}), {{1, 1000}});
    return made.read();
  };
  const analysis::Profile before = build("old", 16, 32, 10);
  const analysis::Profile after = build("new", 32, 16, 15);
  const analysis::Diff diff = analysis::diff_of(before, after);
  REQUIRE(diff.sites.size() == 1);
  CHECK(diff.sites[0].bytes == 5);
  CHECK(after.frames(*diff.sites[0].site).front()->function == "parse");
}

TEST_CASE("one stack in two categories is two sites", "[diff]") {
  MadeRecord first;
  first.site(first.stack({first.label("Made.run")}), {{1, 8}}, Category::direct);
  MadeRecord second;
  second.site(second.stack({second.label("Made.run")}), {{1, 8}}, Category::app);
  CHECK(analysis::diff_of(first.read(), second.read()).sites.size() == 2);
}

TEST_CASE("what libc allocates for a library counts as that library's", "[ranking]") {
  MadeRecord made;
  const Frame strdup = make_frame(made.module("/lib/libc.so.6"), 16);
  const Frame zip = make_frame(made.module("/lib/libz.so.1"), 16);
  const Frame program = make_frame(made.module("/bin/program"), 16);
  made.site(made.stack({strdup, zip, program}), {{1, 30}});
  made.site(made.stack({zip, program}), {{1, 40}});
  made.site(made.stack({program, strdup}), {{1, 50}});
  made.site(made.stack({program}), {{1, 999}}, Category::internal);
  const analysis::Profile profile = made.read();
  const std::vector<analysis::LibraryShare> shares = analysis::app_by_library(profile);
  REQUIRE(shares.size() == 2);
  CHECK(shares[0].name == "libz.so.1");
  CHECK(shares[0].bytes == 70);
  CHECK(shares[1].name == "program");
}

}  // namespace nmt::test
