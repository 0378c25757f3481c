#include "track/tracked.h"

namespace nmt::test {
namespace {

// How many allocations had the stack that libunwind finds. The first that has not fails the test.
long equal_stacks(const Words& command) {
  const Outcome outcome =
      run(command, {"LD_PRELOAD=" + program("track/libcompare.so") + " " + kLibrary, "PYTHONMALLOC=malloc"});
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  constexpr std::string_view kLabel = "equal stacks: ";
  long sum = 0;
  for (std::size_t at = 0; (at = outcome.err.find(kLabel, at)) != std::string::npos;) {
    sum += std::stol(outcome.err.substr(at += kLabel.size()));
  }
  return sum;
}

}  // namespace

TEST_CASE("every stack of a real program is the one that libunwind finds", "[stacks][native]") {
  const TempDir folder;
  const std::string source =
      folder.write("a.cpp", "#include <map>\n#include <string>\nstd::map<int, std::string> m{{}};");
  const std::vector<Words> commands{
      Words{"/usr/bin/python3", "-c",
            "import decimal, json, re, threading\n"
            "def work(): json.loads(json.dumps([re.sub('a+', str(decimal.Decimal(i)), 'baab') for i in range(5000)]))\n"
            "threads = [threading.Thread(target=work) for _ in range(3)]\n"
            "[t.start() for t in threads]; [t.join() for t in threads]"},
      Words{"perl", "-MData::Dumper", "-e", "my %h = map { $_ => [split //, $_] } 1..10000; Dumper(\\%h)"},
      Words{"sqlite3", ":memory:",
            "create table t(a, b); create index i on t(b); with recursive n(i) as (select 1 union all select i + 1 "
            "from n where i < 20000) insert into t select i, hex(i * i) from n; select count(distinct b) from t"},
      Words{"g++", "-O1", "-S", source, "-o", folder / "a.s"}};
  for (const Words& command : commands) {
    CAPTURE(command.front());
    CHECK(equal_stacks(command) > 30'000);
  }
}

TEST_CASE("alloca, realigned, signal and hand-written frames are followed in any mixture", "[stacks]") {
  const std::string build = GENERATE("shapes", "shapes_frame_pointer", "shapes_unoptimised");
  CAPTURE(build);
  CHECK(equal_stacks(track_program({build, "mixtures"})) >= 3 * 3 * 4096);
  for (const char* depth : {"300", "502", "503", "504", "505", "600"}) {
    CHECK(equal_stacks(track_program({build, "deep", depth})) >= 200);
  }
}

TEST_CASE("stacks that differ only far out are kept apart", "[stacks]") {
  const int depth = GENERATE(0, 40, 300, 490);
  const Profile profile = run_to_success(track_program({"shapes", "deep", std::to_string(depth)})).profile;
  CHECK(sum_of(profile, "far_left").bytes == 100 * 100);
  CHECK(sum_of(profile, "far_right").bytes == 100 * 1000);
  CHECK(sum_of(profile, "beyond_huge_frame").bytes == 10 * 1100);
  const analysis::StackId stack = sum_of(profile, "far_left").stack;
  CHECK(functions_of(profile, stack).front() == "leaf");
  CHECK(std::ranges::count(functions_of(profile, stack), "descend") == depth + 1);
  CHECK_FALSE(profile.stacks.frames(stack).back()->is_cut());
}

TEST_CASE("a stack past 512 frames is marked as cut", "[stacks]") {
  const Profile profile = run_to_success(track_program({"shapes", "deep", "600"})).profile;
  const analysis::Site site = sum_of(profile, "leaf");
  CHECK(site.bytes == 100 * 1100);
  CHECK(profile.frames(site).size() == 513);
  CHECK(profile.frames(site).back()->is_cut());
}

TEST_CASE("a stack that ends where the unwind tables do is marked as cut", "[stacks][native]") {
  const Profile profile = run_to_success(track_program({"tableless"})).profile;
  const analysis::Site site = sum_of(profile, "without_table");
  CHECK(site.bytes == 12345);
  CHECK(profile.frames(site).back()->is_cut());
}

TEST_CASE("a library that takes an unloaded one's address gets its own stacks and rules", "[stacks][native]") {
  const Words command = track_program({"plugins", program("track/libfirst.so"), program("track/libother.so")});
  const Profile profile = run_to_success(command).profile;
  CHECK(sum_of(profile, "in_first").bytes == 30 * 10);
  CHECK(sum_of(profile, "in_other").bytes == 30 * 1000);
  for (const char* function : {"in_first", "in_other"}) {
    CHECK_THAT(functions_of(profile, sum_of(profile, function).stack),
               Catch::Contains(Words{function, "plugin_allocate", "main"}));
  }

  const std::string rules = "--category one=function:in_first --category two=library:libother.so";
  const Profile ruled = run_to_success(command, GENERATE(both_levels()) + rules).profile;
  CHECK(usage_of(ruled, "one").bytes() == 30 * 10);
  CHECK(usage_of(ruled, "two").bytes() == 30 * 1000);
}

}  // namespace nmt::test
