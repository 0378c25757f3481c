// `nmt heap run` and `nmt heap example`, as a user calls them.
#include <catch2/catch.hpp>

#include "heap_commands/explained.h"
#include "heap_commands/java.h"
#include "process/files.h"
#include "support/browser.h"

namespace nmt::test {
namespace {

constexpr std::int64_t kMebibyte = 1 << 20;
const Words kSmallSerialHeap{"--", "-XX:+UseSerialGC", "-Xms20m", "-Xmx20m", "-Xmn10m"};

Outcome compare_with(const std::string& oracle) {
  return run({source_path("tools/heap/compare.py"), kNmt, source_path("tests/data/heap/" + oracle)});
}

}  // namespace

TEST_CASE("all 37 cases that were written for HotSpot's rules agree with it", "[oracle]") {
  CHECK(compare_with("oracle.jsonl").out == "37/37 agree\n");
}

TEST_CASE("cases that turn on copying order, dropped entries, CMS's batches and its late remark agree with HotSpot",
          "[oracle]") {
  CHECK(compare_with("fine-points/oracle.jsonl").out == "7/7 agree\n");
}

TEST_CASE("at least 90% of 30 made-up cases agree with HotSpot", "[oracle]") {
  const std::string said = compare_with("varied/oracle.jsonl").out;
  CAPTURE(said);
  REQUIRE_THAT(said, Catch::EndsWith("/30 agree\n"));
  CHECK(std::stoi(said.substr(said.rfind('/') - 2)) >= 27);
}

TEST_CASE("the exit status tells a finished run from a failed one, and from bad input", "[run]") {
  const TempDir directory;
  const Outcome finished =
      run_nmt(Words{"heap", "run", workload("promotion-failure")} + kSmallSerialHeap + Words{"-XX:+UseNUMA"});
  CHECK(finished.status == 0);
  CHECK_THAT(finished.out, Catch::Contains("[DefNew (promotion failed)") &&
                               Catch::Contains("Promotion failed: a survivor") &&
                               Catch::Contains("Not modelled: -XX:+UseNUMA"));

  const Outcome failed = run_nmt(Words{"heap", "run", workload("leak")} + kSmallSerialHeap);
  CHECK(failed.status == 1);
  CHECK_THAT(failed.out, Catch::Contains("java.lang.OutOfMemoryError: Java heap space"));

  const Outcome mistaken =
      run_nmt(Words{"heap", "run", directory.write("a.heap", "gc\nnew lots\n")} + kSmallSerialHeap);
  CHECK(mistaken.status == 2);
  CHECK_THAT(mistaken.err, Catch::Contains("a.heap:2: "));
}

TEST_CASE("a ceiling that a collection satisfies reports nothing and ends nothing", "[run]") {
  const TempDir directory;
  const std::string script = directory.write("churn.heap", "pool p 1\nrepeat 100\ndirect 1m into p\nend\n");
  const Outcome outcome =
      run_nmt(Words{"heap", "run", script, "--limit", GENERATE("direct=10m", "direct=10m:abort")} + kSmallSerialHeap);
  CHECK(outcome.status == 0);
  CHECK(outcome.err.empty());
}

TEST_CASE("a file of flags stands for its flags", "[run]") {
  const TempDir directory;
  const std::string file =
      directory.write("jvm.options", "# sizes\r\n-Xms20m\r\n-Xmx20m\r\n-XX:OnError=kill -9 %p\r\n-Xmn5m\r\n");
  const std::string named = GENERATE("@", "-XX:VMOptionsFile=") + file;
  const Json answer = ask({"heap", "run", workload("churn"), "--", "-XX:+UseSerialGC", named, "-Xmn10m"});
  CHECK(answer["geometry"] == Json{{"eden", 8 * kMebibyte}, {"survivor", kMebibyte}, {"old", 10 * kMebibyte}});
  CHECK(answer["unmodelled_flags"] == Words{"-XX:OnError=kill -9 %p"});

  directory.write("jvm.options", named);
  CHECK_THAT(run_nmt({"heap", "run", workload("churn"), "--", named}).err, Catch::Contains("cannot name another"));
}

TEST_CASE("each example shows what it is named for", "[example]") {
  using Ends = std::vector<Words>;  // of each run: its outcome, then its events
  const std::map<std::string, Ends> expected{
      {"heap-overflow", {Words{"oom-heap", "promotion-failed"}}},
      {"stack-overflow", {Words{"stack-overflow"}, Words{"completed"}}},
      {"intern", {Words{"oom-permgen"}, Words{"completed"}}},
      {"direct-overflow", {Words{"oom-direct"}, Words{"completed"}}},
      {"promotion-failure", {Words{"completed", "promotion-failed"}}},
      {"concurrent-mode-failure", {Words{"completed", "concurrent-mode-failure"}, Words{"completed"}}},
      {"metaspace-fragmentation", {Words{"oom-metaspace"}}},
  };
  const Json listed = ask({"heap", "example"})["examples"];
  CHECK(listed.size() == expected.size());
  for (const Json& example : listed) {
    const Json answer = ask({"heap", "example", example["name"]});
    Ends ends;
    for (const Json& each : answer["runs"])
      ends.push_back(Words{each["outcome"].get<std::string>()} + each["events"].get<Words>());
    CHECK(ends == expected.at(example["name"]));
  }
}

TEST_CASE("CMS cycles that all end in time are no promise", "[example]") {
  const Json runs = ask({"heap", "example", "concurrent-mode-failure"})["runs"];
  CHECK(runs[0]["notes"].empty());
  CHECK_THAT(runs[1]["notes"].dump(), Catch::Contains("still possible"));
}

TEST_CASE("a running simulation is a tracked process", "[run]") {
  const TempDir directory;
  const std::string script = directory.write("endless.heap",
                                             "pool kept 9\ndirect 3m into kept\nloader 5 into kept\nthread\n"
                                             "repeat 1t\nnew 1k\nend\n");
  Process simulation{Words{kNmt, "heap", "run", script, "-o", directory / "record"} + kSmallSerialHeap};
  simulation.wait_for_line("0.");
  const Json report = ask({"report", std::to_string(simulation.pid())});
  CHECK(report["process"]["state"] == "running");
  const Json& categories = report["categories"];
  CHECK(categories["heap"]["bytes"] == 20 * kMebibyte);
  CHECK(categories["direct"]["bytes"] == 3 * kMebibyte);
  CHECK(categories["thread"]["reserved_bytes"] >= 2 * kMebibyte);
  CHECK(categories["metaspace"]["bytes"] > 0);
  CHECK(categories["gc"]["bytes"] > 0);
  CHECK_THAT(run_nmt({"top", std::to_string(simulation.pid())}).out, Catch::Contains("metaspace"));
}

TEST_CASE("the chart has each space, and the reason for each full collection", "[run][page]") {
  const TempDir directory;
  const std::string script = directory.write("<b>.heap", process::read_file(workload("promotion-failure")));
  const Json answer = ask(Words{"heap", "run", script, "--html", directory / "heap.html"} + kSmallSerialHeap);
  const Json page = ask_page(process::read_file(directory / "heap.html"), R"(
      const all = (selector) => [...document.querySelectorAll(selector)];
      return {title: all("#title")[0].textContent, bands: all("#heap polygon").map((band) => band.getBBox().height > 0),
              reasons: all("#reasons td:last-child").map((cell) => cell.textContent)};)");
  CHECK_THAT(page["title"], Catch::Contains("<b>.heap"));
  CHECK(page["bands"] == Json{true, true, true});
  CHECK(page["reasons"] == of_full(answer, "reason"));
}

TEST_CASE("jhat opens the heap dump, and finds every live object", "[.jdk8]") {
  const std::string flags = GENERATE("-XX:+UseSerialGC", "-XX:+UseConcMarkSweepGC -XX:-UseCompressedOops");
  const TempDir directory;
  const std::string script =
      directory.write("leak.heap",
                      "class Node ref long\nlist all\npool other 3\nloader 2 into other\n"
                      "intern into other\ndirect 1k into other\nchain 1000 Node into all\nnew 9m into all\n");
  const std::string dump = directory / "leak.hprof";
  const Json answer = ask(
      {"heap", "run", script, "--", flags, "-Xmx8m", "-XX:+HeapDumpOnOutOfMemoryError", "-XX:HeapDumpPath=" + dump});
  REQUIRE(answer["heap_dump"] == dump);

  // At this debug level it reads and resolves the dump, and starts no server.
  const Outcome jhat = run({jdk_tool(8, "jhat"), "-debug", "2", dump});
  CHECK(jhat.status == 0);
  CHECK_THAT(jhat.out + jhat.err, Catch::Contains("Snapshot resolved") && !Catch::Contains("WARNING"));
  const int objects = std::stoi(jhat.out.substr(jhat.out.find("Resolving ") + 10));
  CHECK(objects > 1000);
  CHECK(objects < 1050);
}

}  // namespace nmt::test
