#include <catch2/catch.hpp>

#include "heap_commands/explained.h"
#include "process/files.h"

namespace nmt::test {
namespace {

constexpr std::int64_t kK = 1024;

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string with_decimal_commas(std::string text) {
  for (std::size_t at = 1; at + 1 < text.size(); ++at) {
    if (text[at] == '.' && std::isdigit(text[at - 1]) != 0 && std::isdigit(text[at + 1]) != 0) text[at] = ',';
  }
  return text;
}

std::string as_utf16(std::string_view text) {
  std::string wide = "\xFF\xFE";
  for (const char character : text) wide.append({character, '\0'});
  return wide;
}

const Words kRecorded{"jdk8-serial.log",  "jdk8-parallel.log", "jdk8-cms.log",
                      "jdk11-serial.log", "jdk11-cms.log",     "jdk17-serial.log"};

}  // namespace

TEST_CASE("a full collection inside a plain [GC line is found, and the failed young one is left out", "[explain]") {
  const Json answer = explain(recorded_log("jdk8-serial.log"));
  CHECK(answer["young"] == 9);
  CHECK(of_full(answer, "trigger") == Words{"system-gc", "system-gc", "promotion-failed"});
  CHECK(answer["events"] == Words{"promotion-failed"});
  CHECK(answer["final_geometry"] == Json{{"eden", 8192 * kK}, {"survivor", 1024 * kK}, {"old", 10240 * kK}});
  const Json& full = answer["collections"][8];
  CHECK(full["cause"] == "Allocation Failure");
  CHECK(full["young_after"] == 0);
  CHECK(full["old_after"] == 7963 * kK);
  CHECK(full["line"] == 12);
  CHECK(full["time"] == 0.067);
  CHECK(full["pause_seconds"] == 0.0025517);
  CHECK(full["flag"] == "-Xmx34m");
}

TEST_CASE("CMS: an interrupted cycle is no failure, and a promotion that fails with room is fragmentation",
          "[explain]") {
  const Json answer = explain(recorded_log("jdk8-cms.log"));
  CHECK(answer["young"] == 3);
  CHECK(answer["full"] == 6);
  CHECK(answer["cms_cycles"] == 2);
  CHECK(answer["events"] == Words{"promotion-failed"});
  CHECK(of_full(answer, "trigger").back() == "fragmentation");
  CHECK(of_full(answer, "flag").front() == "-XX:+ExplicitGCInvokesConcurrent");
}

TEST_CASE("Parallel's Ergonomics collections are put down to early promotion", "[explain]") {
  const Json answer = explain(recorded_log("jdk8-parallel.log"));
  CHECK(answer["young"] == 40);
  CHECK(answer["full"] == 6);
  CHECK(answer["findings"][0]["trigger"] == "old-nearly-full");
  CHECK(answer["findings"][0]["count"] == 5);
  CHECK_THAT(of_full(answer, "flag").back(), Catch::StartsWith("-Xmn"));
}

TEST_CASE("unified logging's skipped and failed young collections are left out", "[explain]") {
  const Json modern = explain(recorded_log("jdk17-serial.log"));
  CHECK(modern["young"] == 2);
  CHECK(modern["full"] == 10);
  CHECK(of_full(modern, "trigger")[1] == "promotion-guarantee");

  SECTION("also where the full collection is logged inside the young one") {
    const Json nested = explain(recorded_log("jdk11-serial.log"));
    CHECK(nested["young"] == 9);
    CHECK(of_full(nested, "trigger") == Words{"system-gc", "system-gc", "promotion-failed"});
    CHECK(nested["collections"][8]["old_after"] == 8275 * kK);
    CHECK(explain(recorded_log("jdk11-cms.log"))["events"] == Words{"concurrent-mode-failure", "promotion-failed"});
  }
}

TEST_CASE("a log reads the same however it was saved", "[explain]") {
  const std::string name = GENERATE(from_range(kRecorded));
  const std::string log = process::read_file(recorded_log(name));
  const Json expected = essence(explain_text(log));
  CAPTURE(name);
  CHECK(essence(explain_text("\xEF\xBB\xBF" + replaced(log, "\n", "\r\n"))) == expected);
  CHECK(essence(explain_text(replaced(log, "\n", "\r"))) == expected);
  CHECK(essence(explain_text(as_utf16(replaced(log, "\n", "\r\n")))) == expected);
  CHECK(essence(explain_text(with_decimal_commas(log))) == expected);
  CHECK(essence(explain_text(std::string(3'000'000, '\0') + log)) == expected);
  CHECK(essence(explain_text(replaced(log, "\n", "\napp-1  | "))) == expected);
  CHECK(essence(explain_text(replaced(log, "\n", "\n[GC monitor] 3 jobs (of 9), GC(s) ok [main] \xFF\n"))) == expected);
  CHECK(essence(explain_text(replaced(log, "secs]", "secs]INFO [pool-1 done, 12 rows\n"))) == expected);

  const Outcome piped = run({"sh", "-c", R"(gzip -c "$1" | "$0" heap explain - --json)", kNmt, recorded_log(name)});
  CHECK(essence(Json::parse(piped.out)) == expected);
}

TEST_CASE("a log cut off anywhere gives the collections up to there, or a clear refusal", "[explain]") {
  const std::string name = GENERATE(from_range(kRecorded));
  const std::string log = process::read_file(recorded_log(name));
  const TempDir directory;
  std::size_t full = 0;
  for (std::size_t length = 1; length < log.size(); length += log.size() / 23) {
    CAPTURE(name, length);
    const Outcome outcome = run_nmt({"heap", "explain", directory.write("cut.log", log.substr(0, length)), "--json"});
    REQUIRE((outcome.status == 0 || (outcome.status == 2 && full == 0)));
    if (outcome.status != 0) continue;
    const std::size_t now = Json::parse(outcome.out)["full"];
    CHECK(now >= full);
    full = now;
  }
  CHECK(full > 0);
}

TEST_CASE("a collection that breaks off is named and not counted", "[explain]") {
  const std::string log = process::read_file(recorded_log("jdk8-serial.log"));
  const Json answer = explain_text(log.substr(0, log.find("7963K(10240K)")));
  CHECK(answer["young"] == 6);
  CHECK(answer["full"] == 2);
  CHECK_THAT(answer["notes"].dump(), Catch::Contains("line 12"));
}

TEST_CASE("a line of CMS's thread in the middle of a pause does not hide the failure", "[explain]") {
  const Json answer = explain_text(
      "9.000: [GC (Allocation Failure) 9.000: [ParNew: 9216K->9216K(9216K), 0.0000100 secs]9.000: [CMS9.100: "
      "[CMS-concurrent-mark: 0.100/0.200 secs] [Times: user=0.10 sys=0.00, real=0.20 secs] \n"
      " (concurrent mode failure): 99000K->20000K(102400K), 0.5000000 secs] 108216K->20000K(111616K), "
      "[Metaspace: 2950K->2950K(1056768K)], 0.6000000 secs] [Times: user=0.50 sys=0.00, real=0.60 secs] \n");
  CHECK(answer["young"] == 0);
  CHECK(answer["events"] == Words{"concurrent-mode-failure"});
  CHECK(answer["collections"][0]["old_after"] == 20000 * kK);
  CHECK(of_full(answer, "flag") == Words{"-XX:CMSInitiatingOccupancyFraction=70"});
}

TEST_CASE("hourly calls of System.gc() are put down to RMI, also with only dates to go by", "[explain]") {
  std::string log;
  for (const char* stamp :
       {"2024-10-27T01:30:00.000+0200", "2024-10-27T02:30:01.000+0200", "2024-10-27T02:30:02.000+0100"}) {
    log += std::string{stamp} + ": [Full GC (System.gc())  90000K->20000K(251392K), 0.2000000 secs]\n";
  }
  const Json answer = explain_text(log);
  CHECK(answer["collections"][2]["time"] == 7202);
  CHECK_THAT(of_full(answer, "flag").front(), Catch::StartsWith("-Dsun.rmi.dgc"));
}

TEST_CASE("rotated parts are read as one log", "[explain]") {
  const std::string log = process::read_file(recorded_log("jdk8-parallel.log"));
  const std::size_t cut = log.find("0.102: ");
  const TempDir directory;
  const Json answer =
      explain(directory.write("gc.log.0", log.substr(0, cut)), {directory.write("gc.log.1", log.substr(cut))});
  CHECK(essence(answer) == essence(explain_text(log)));
}

TEST_CASE("what is no log of a known collector is refused with the reason", "[explain]") {
  const auto [content, reason] = GENERATE(table<std::string, std::string>({
      {"", "not a GC log"},
      {"INFO started\n[GC] is a tag of ours\n", "not a GC log"},
      {"1.0: [GC pause (G1 Evacuation Pause) (young) 24M->4M(256M), 0.003 secs]\n", "G1"},
      {"[9.1s][info][gc] GC(41) Pause Young (Normal) (G1 Evacuation Pause) 24M->4M(256M) 3.1ms\n", "G1"},
      {"[9.1s][info][gc] GC(41) Major Collection (Warmup) 24M(9%)->4M(2%) 0.003s\n", "ZGC"},
      {"<?xml version=\"1.0\" ?>\n<verbosegc xmlns=\"x\">\n", "OpenJ9"},
  }));
  const TempDir directory;
  const Outcome outcome = run_nmt({"heap", "explain", directory.write("gc.log", content)});
  CHECK(outcome.status == 2);
  CHECK(outcome.out.empty());
  CHECK_THAT(outcome.err, Catch::Contains(reason));
}

TEST_CASE("a missing file, a directory and a program are refused", "[explain]") {
  CHECK_THAT(run_nmt({"heap", "explain", "/no/such.log"}).err, Catch::Contains("No such file"));
  CHECK_THAT(run_nmt({"heap", "explain", source_path("tests")}).err, Catch::Contains("Is a directory"));
  CHECK(run_nmt({"heap", "explain", "/bin/sh"}).status == 2);
}

TEST_CASE("the fitted script never replaces the log", "[explain]") {
  const TempDir directory;
  const std::string content = process::read_file(recorded_log("jdk8-serial.log"));
  const std::string log = directory.write("gc.log", content);
  CHECK(run_nmt({"heap", "explain", log, "--workload", directory / "./gc.log"}).status == 2);
  CHECK(process::read_file(log) == content);
}

TEST_CASE("the text gives each cause with its flags", "[explain]") {
  const Outcome outcome = run_nmt({"heap", "explain", recorded_log("jdk8-serial.log")});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, Catch::StartsWith("Serial: 9 young and 3 full collections"));
  CHECK_THAT(outcome.out, Catch::Contains("1 full collection: promotion failed") && Catch::Contains("-Xmx34m"));
}

}  // namespace nmt::test
