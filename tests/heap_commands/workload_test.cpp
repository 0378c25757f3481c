// What `nmt heap explain --workload` says of the script that it has fitted.
#include <catch2/catch.hpp>

#include "heap_commands/explained.h"

namespace nmt::test {
namespace {

struct Fitted {
  TempDir directory;
  std::string script = directory / "fitted.heap";

  Json json(const std::string& log) const { return explain(log, {"--workload", script})["workload"]; }
  std::string text(const std::string& log) const { return run_nmt({"heap", "explain", log, "--workload", script}).out; }
};

}  // namespace

TEST_CASE("the counts given for a fitted script are those of running it", "[explain]") {
  const Fitted fitted;
  const Json said = fitted.json(recorded_log(GENERATE("jdk8-serial.log", "jdk8-parallel.log", "jdk11-cms.log")));
  const Json ran = ask(Words{"heap", "run", fitted.script, "--resident", said["resident"].dump(),
                             "--resident-metaspace", said["resident_metaspace"].dump(), "--"} +
                       said["flags"].get<Words>());
  for (const char* field : {"outcome", "young", "full"}) CHECK(said["trial"][field] == ran[field]);
}

TEST_CASE("a fitted script repeats a log whose live data takes many collections to build up or comes in batches",
          "[explain]") {
  const Fitted fitted;
  const std::string steps = GENERATE("pool p 7000\nrepeat 60000\nnew 500..4500 into p\nnew 1k\nend",
                                     "pool p 900\nrepeat 12\nrepeat 900\nnew 4k..20k into p\nend\nclear p\nend");
  const std::string log = fitted.directory / "gc.log";
  run_nmt({"heap", "run", fitted.directory.write("real.heap", steps), "--log", log, "--", "-XX:+UseParallelGC",
           "-Xms8m", "-Xmx48m"});
  const Json said = fitted.json(log);
  REQUIRE(said["logged"]["full"] > 1);
  CHECK(said["trial"]["repeats_log"] == true);
}

TEST_CASE("a fitted script stands in for a tool's collection, though System.gc() was disabled", "[explain]") {
  const Fitted fitted;
  const std::string log =
      fitted.directory.write("gc.log",
                             "CommandLine flags: -XX:+DisableExplicitGC -XX:MaxHeapSize=33554432 -XX:+UseSerialGC\n"
                             "[Full GC (Heap Inspection Initiated GC)  2048K->1024K(31680K), 0.1000000 secs]\n");
  CHECK(fitted.json(log)["trial"]["full"] == 1);
}

TEST_CASE("a script that is fitted to a leak runs out too, though the error freed the leak", "[explain]") {
  const Fitted fitted;
  const std::string log = recorded_log("jdk8-serial-leak.log");
  CHECK(fitted.json(log)["trial"]["outcome"] == "oom-heap");
  CHECK_THAT(fitted.text(log), Catch::Contains("The log ends with a heap full of live data"));
}

TEST_CASE("a script that is far from its log comes with a warning", "[explain]") {
  const Fitted fitted;
  // No script has the heap collected while it is nearly empty.
  std::string lines;
  for (int count = 0; count < 9; ++count) lines += "[Full GC (Ergonomics)  2048K->1024K(60000K), 0.1000000 secs]\n";
  const std::string log = fitted.directory.write("gc.log", lines);
  CHECK(fitted.json(log)["trial"]["repeats_log"] == false);
  CHECK_THAT(fitted.text(log), Catch::Contains("Warning: The log has 0 young and 9 full"));
}

TEST_CASE("a script for a large heap is not run unasked", "[explain]") {
  const Fitted fitted;
  const std::string log =
      fitted.directory.write("gc.log", "[GC (Allocation Failure)  2000000K->9000K(8000000K), 0.1000000 secs]\n");
  CHECK(fitted.json(log)["trial"].is_null());
  CHECK_THAT(fitted.text(log), Catch::Contains("was not tried"));
}

}  // namespace nmt::test
