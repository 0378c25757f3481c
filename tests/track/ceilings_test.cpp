#include "track/tracked.h"

namespace nmt::test {
namespace {

constexpr int kAborted = 128 + SIGABRT;

}  // namespace

TEST_CASE("a full category refuses one more byte from any entry point, and accepts it after a free", "[ceiling]") {
  const std::string call = GENERATE("malloc", "calloc", "memalign", "realloc");
  const Ended ended = run_to_success(steps("in direct; malloc a 1000; " + call + " b 3096; !" + call +
                                           " c 1; malloc d 0; in app; malloc e 9k; in direct; free a; !" + call +
                                           " c 1001; " + call + " c 1000; free b"),
                                     GENERATE(both_levels()) + "--max-direct-memory 4k");
  const analysis::Usage usage = usage_of(ended.profile, "direct");
  CHECK(usage.bytes() == 1000);
  CHECK(usage.peak_bytes == 4096);
  CHECK(usage.refusals == 2);
  CHECK(usage.allocations == 4);
}

TEST_CASE("the total's ceiling is shared by all categories and by mappings", "[ceiling]") {
  const std::string script = "in one; malloc a 300k; in two; map b 400k; ";
  const std::int64_t room = kMiB - run_to_success(steps(script)).profile.total.bytes();
  const Ended ended = run_to_success(steps(script + "in three; !map c 400k; malloc c " + std::to_string(room) +
                                           "; in one; !malloc d 1; unmap b; " + "malloc d 400k; !malloc e 1"),
                                     "--limit total=1m --limit one=1g");
  CHECK(ended.profile.total.peak_bytes == kMiB);
  CHECK(ended.profile.total.refusals == 3);
  CHECK_THAT(ended.err, Catch::StartsWith("nmt: limit: the total ceiling"));
}

TEST_CASE("realloc is charged only its growth, and a refused one leaves the block intact", "[ceiling]") {
  run_to_success(steps("in pool; malloc a 900k; realloc a 1m; !realloc a 1048577; realloc a 10; malloc b 1048566; "
                       "!realloc a 11; free a; free b"),
                 "--limit pool=1m");
  run_to_success(steps("in one; malloc a 900k; in two; realloc a 950k; !realloc a 2m; in one; !malloc b 100k; free a"),
                 "--limit total=1m");
  const Profile moved =
      run_to_success(steps("in one; malloc a 8k; in two; !realloc a 5k; realloc a 4k"), "--limit two=4k").profile;
  CHECK(usage_of(moved, "one").bytes() == 0);
  CHECK(usage_of(moved, "two").bytes() == 4 * kKiB);
}

TEST_CASE("a ceiling counts a mapping's pages as they are committed", "[ceiling][mappings]") {
  const std::string script =
      GENERATE("map a 512k; malloc b 512k; !map c 1; !malloc c 1; cut a 4k 8k; map c 4k",
               "reserve a 100m; commit a 1m 0; commit a 1m 0; !commit a 4k 1m; uncommit a 8k 0; commit a 8k 50m",
               "reserve a 100m; overlay a 1m 0; overlay a 1m 0; !overlay a 8k 1020k; cut a 4k 0; overlay a 8k 1020k",
               "reserve a 100m; keyed a 1m 0; !keyed a 4k 1m",
               "map a 900k; remap a 1m; !remap a 1025k; remap a 4k; malloc b 1020k");
  CAPTURE(script);
  const analysis::Usage usage =
      usage_of(run_to_success(steps("in pool; " + script), "--limit pool=1m").profile, "pool");
  CHECK(usage.bytes() == kMiB);
  CHECK(usage.peak_bytes == kMiB);
}

TEST_CASE("one mprotect across two categories answers to the ceiling of each", "[ceiling][mappings]") {
  const std::string script = "in one; reserve a 2m; in two; overlay a 1m 1m; uncommit a 1m 1m; ";
  CHECK(run_to_success(steps(script + "commit a 2m 0"), "--limit one=1m --limit two=1m").err.empty());
  const Ended ended = run_to_success(steps(script + "in two; malloc b 1; !commit a 2m 0"), "--limit two=1m");
  CHECK(usage_of(ended.profile, "two").bytes() == 1);
}

TEST_CASE("the thread ceiling refuses a thread whose whole stack does not fit", "[ceiling]") {
  const Ended ended = run_to_success(
      steps("thread a 1m; thread b 2m; !thread c 64k; join a; thread c 1m; join b; join c"), "--limit thread=3m");
  CHECK(usage_of(ended.profile, "thread").refusals == 1);
  CHECK(contains(stack_under(ended.err, "asked by"), "do_thread"));
}

TEST_CASE("the first refusal names the ceiling, who asked and who holds, and later ones are held back", "[ceiling]") {
  const Ended ended = run_to_success(
      steps("malloc z 5m; in pool; calloc a 200k; map b 800k; !memalign c 30000; !malloc c 1m; !malloc c 2m"),
      "--limit pool=1m");
  INFO(ended.err);
  CHECK_THAT(ended.err, Catch::StartsWith("nmt: limit: the pool ceiling of 1.0 MiB refuses a request for 30000 bytes"));
  CHECK(contains(stack_under(ended.err, "asked by"), "do_memalign"));
  CHECK(ended.err.find("do_map") < ended.err.find("do_calloc"));
  CHECK(contains(stack_under(ended.err, "200.0 KiB of pool is held by"), "do_calloc"));
  CHECK_FALSE(contains(ended.err, "do_malloc"));
  CHECK(usage_of(ended.profile, "pool").refusals == 3);
  REQUIRE(ended.profile.faults.size() == 1);
  CHECK(functions_of(ended.profile, ended.profile.faults[0].found_by).front() == "do_memalign");
}

TEST_CASE("warn reports and lets the request pass, and abort ends the process", "[ceiling]") {
  const std::string level = GENERATE(both_levels());
  const std::string call = GENERATE("malloc", "map");
  const Words command = steps("in pool; malloc a 1m; " + call + " b 4k; malloc c 4k");
  CHECK(run_to_success(command, level + "--limit pool=1032k:abort").err.empty());

  const Ended warned = run_to_success(command, level + "--limit pool=1m:warn");
  CHECK(reports_in(warned.err).size() == 1);
  CHECK(contains(stack_under(warned.err, "asked by"), "do_" + call));
  CHECK(usage_of(warned.profile, "pool").peak_bytes == 1032 * kKiB);
  CHECK(usage_of(warned.profile, "pool").refusals == 0);

  const Ended aborted = run_tracked(command, level + "--limit pool=1m:abort");
  CHECK(aborted.status == kAborted);
  CHECK(contains(stack_under(aborted.err, "asked by"), "do_" + call));
  CHECK(usage_of(aborted.profile, "pool").bytes() == kMiB);
}

TEST_CASE("a warning on a category does not lift the total's ceiling", "[ceiling]") {
  run_to_success(steps("in pool; malloc a 8k; !malloc b 1m; malloc b 512k"), "--limit pool=4k:warn --limit total=1m");
}

TEST_CASE("nmt limit sets, lowers, raises and lifts a ceiling from the next allocation on", "[ceiling]") {
  Stepped host{
      steps("in pool; malloc a 1m; malloc b 10; free b; wait 1; !malloc b 1; realloc a 600k; !malloc b 1; "
            "wait 2; malloc b 424k; !malloc c 1; wait 3; malloc c 9m; wait 4; in app; !malloc d 1")};
  int stop = 0;
  for (const char* limit : {"pool=512k", "pool=1m", "pool=none", "total=1m"}) {
    host.run_to(std::to_string(++stop));
    REQUIRE(run_nmt({"limit", host.pid(), limit}).status == 0);
  }
  const Outcome outcome = host.finish();
  INFO(outcome.err);
  CHECK(outcome.status == 0);
  CHECK(occurrences(outcome.err, "asked by") == 3);
}

TEST_CASE("racing threads fill a ceiling to the last block, and never pass it", "[ceiling][threads]") {
  const std::int64_t size = GENERATE(100, 4096, 70'001, 300'001);
  const Ended ended =
      run_to_success(track_program({"races", "fill", "1m", std::to_string(size)}), "--limit pool=1m --limit total=9m");
  const analysis::Usage usage = usage_of(ended.profile, "pool");
  CHECK(usage.peak_bytes == kMiB / size * size);
  CHECK(usage.refusals == 20 * 8);
  CHECK(usage.bytes() == 0);
}

TEST_CASE("nobody is refused while there is room", "[ceiling][threads]") {
  const std::string ceiling = GENERATE("4k", "256k", "3m");
  CHECK(run_to_success(track_program({"races", "share", ceiling}), "--limit pool=" + ceiling).err.empty());
  run_to_success(track_program({"races", "rest", "4m"}), "--limit pool=4m");
}

TEST_CASE("a peak is exact for one thread, and within 256 KiB a thread for many", "[counters][threads]") {
  const Profile alone =
      run_to_success(steps("in pool; malloc a 100; malloc b 23; free a; free b; malloc a 50; in big; malloc c 3m; "
                           "map d 4k; free c"))
          .profile;
  CHECK(usage_of(alone, "pool").peak_bytes == 123);
  CHECK(usage_of(alone, "big").peak_bytes == 3 * kMiB + 4 * kKiB);
  const Profile together = run_to_success(track_program({"races", "climb"})).profile;
  CHECK(std::abs(usage_of(together, "pool").peak_bytes - 8'000'000) <= 8 * 256 * kKiB);
}

TEST_CASE("a refused operator new calls the handler and throws, as with no memory", "[ceiling][entry]") {
  const Profile profile = run_to_success(track_program({"kinds", "operators"}), "--limit pool=64k").profile;
  CHECK(usage_of(profile, "pool").bytes() == 100 + 2 * 512);
}

TEST_CASE("--fail-after counts all that was handed out, and then fails everything", "[ceiling]") {
  const Ended ended = run_to_success(
      steps("malloc a 512k; free a; calloc a 256k; realloc a 511k; memalign b 1k; !malloc c 1; !malloc c 0; "
            "!realloc a 512k; free a; free b; !calloc c 1"),
      GENERATE(both_levels()) + "--fail-after 1m");
  CHECK(ended.profile.total.allocations == 4);
  run_to_success(steps("!malloc a 1"), "--fail-after 0");
}

}  // namespace nmt::test
