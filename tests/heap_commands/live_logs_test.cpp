// Logs that real JVMs and the simulation write as the test runs.
#include <catch2/catch.hpp>
#include <cstring>

#include "heap_commands/explained.h"
#include "heap_commands/java.h"
#include "process/files.h"

namespace nmt::test {
namespace {

const Words kSerial{"-XX:+UseSerialGC", "-Xms20m", "-Xmx20m", "-Xmn10m"};
const Words kParallel{"-XX:+UseParallelGC", "-XX:-UseAdaptiveSizePolicy", "-Xms32m", "-Xmx32m", "-Xmn10m"};
const Words kGrowing{"-XX:+UseSerialGC", "-Xms8m", "-Xmx128m"};
const Words kSmallMetaspace{"-XX:+UseSerialGC", "-Xmx64m", "-Xms64m", "-Xmn32m", "-XX:MetaspaceSize=8m"};

// Runs a workload on a real JVM, which logs into gc.log and saves its own counters.
class Replayed {
 public:
  Replayed(int version, const std::string& name, const Words& flags) {
    const Words own{"-Xint", "-XX:ParallelGCThreads=1", "-XX:+PerfDataSaveToFile",
                    "-XX:PerfDataSaveFile=" + directory_ / "counters"};
    const Outcome outcome =
        run(Words{jdk_tool(version, "java")} + own + flags + Words{"-cp", java_classes(), "Replay", workload(name)});
    REQUIRE(outcome.status == 0);
    log_ = directory_.write("gc.log", outcome.out);
  }

  const std::string& log() const { return log_; }

  // The JVM counts a young collection that failed or was skipped too.
  std::int64_t young_attempts() const { return counter("sun.gc.collector.0.invocations"); }
  std::int64_t full() const { return counter("sun.gc.collector.1.invocations"); }

 private:
  // An entry has a header of 20 bytes, which ends with the offset of its value; then comes its name.
  std::int64_t counter(std::string_view name) const {
    const std::string counters = process::read_file(directory_ / "counters");
    const char* const entry = counters.data() + counters.find(name) - 20;
    std::int32_t offset = 0;
    std::int64_t value = 0;
    std::memcpy(&offset, entry + 16, sizeof offset);
    std::memcpy(&value, entry + offset, sizeof value);
    return value;
  }

  TempDir directory_;
  std::string log_;
};

Words detailed(int version) { return version == 8 ? Words{"-XX:+PrintGCDetails"} : Words{"-Xlog:gc*"}; }

std::vector<Words> ways_to_log(int version) {
  if (version != 8) {
    return {{"-Xlog:gc"},
            {"-Xlog:gc*::none"},
            {"-Xlog:gc*=debug,gc+age=trace,safepoint::utctime,uptimemillis,pid,tid,level,tags"}};
  }
  return {
      {"-verbose:gc"},
      {"-XX:+PrintGCDetails", "-XX:-PrintGCCause"},
      {"-XX:+PrintGCDetails", "-XX:+PrintGCDateStamps", "-XX:+PrintGCTimeStamps", "-XX:+PrintGCID",
       "-XX:+PrintHeapAtGC", "-XX:+PrintTenuringDistribution", "-XX:+PrintReferenceGC", "-XX:+PrintAdaptiveSizePolicy",
       "-XX:+PrintTLAB", "-XX:+PrintGCApplicationStoppedTime", "-XX:+PrintPromotionFailure"}};
}

struct Scenario {
  std::string workload;
  Words flags;
  Words triggers;  // one of these, by the JDK's version
};

const std::vector<Scenario> kScenarios{
    {"guarantee", kSerial, {"promotion-guarantee"}},
    {"promotion-failure", kSerial, {"promotion-failed"}},
    {"survivor-overflow", kParallel, {"old-nearly-full", "promotion-guarantee"}},
    {"growth", kGrowing, {"old-expanded"}},
    {"large-objects", {"-XX:+UseSerialGC", "-Xms64m", "-Xmx64m", "-Xmn10m"}, {"large-object"}},
    {"loader-leak", kSmallMetaspace, {"metaspace-threshold"}},
};

std::size_t count_trigger(const Json& answer, const std::string& trigger) {
  return std::ranges::count(of_full(answer, "trigger"), trigger);
}

void check_fitted_script(const std::string& log, const Words& flags) {
  const TempDir directory;
  const Json logged = explain(log, {"--workload", directory / "fitted.heap"});
  const Json& fitted = logged["workload"];
  const Json simulated = ask(Words{"heap", "run", directory / "fitted.heap", "--resident", fitted["resident"].dump(),
                                   "--resident-metaspace", fitted["resident_metaspace"].dump(), "--"} +
                             flags);
  CHECK(simulated["outcome"] == "completed");
  CHECK(simulated["young"].get<double>() == Approx(logged["young"].get<double>()).epsilon(0.15).margin(2));
  CHECK(simulated["full"].get<double>() == Approx(logged["full"].get<double>()).epsilon(0.25).margin(1));
}

}  // namespace

TEST_CASE("every way of logging gives the JVM's own count of full collections", "[explain][jvm]") {
  const int version = GENERATE(from_range(jdks_under_test()));
  const Scenario& scenario = kScenarios.at(GENERATE(0, 2, 3));
  const Replayed reference{version, scenario.workload, scenario.flags + detailed(version)};
  const std::int64_t young = explain(reference.log())["young"];
  // Only in the first scenario do young collections fail.
  if (&scenario != &kScenarios.front()) CHECK(young == reference.young_attempts());
  for (const Words& logging : ways_to_log(version)) {
    CAPTURE(version, scenario.workload, logging);
    const Replayed replayed{version, scenario.workload, scenario.flags + logging};
    const Json answer = explain(replayed.log());
    CHECK(answer["full"] == replayed.full());
    CHECK(answer["young"] == young);
  }
}

TEST_CASE("the advised flags remove the full collections that they address", "[explain][jvm]") {
  const int version = GENERATE(from_range(jdks_under_test()));
  const Scenario scenario = GENERATE(from_range(kScenarios));
  CAPTURE(version, scenario.workload);
  // JDK 25's Serial grows old without a full collection, which leaves that scenario nothing to remove.
  if (version >= 25 && scenario.workload == "growth") return;
  const Json before = explain(Replayed{version, scenario.workload, scenario.flags + detailed(version)}.log());
  // It also skips the young collection that fails in earlier versions.
  const Words triggers = version >= 25 ? scenario.triggers + Words{"promotion-guarantee"} : scenario.triggers;
  REQUIRE(std::ranges::any_of(triggers, [&](const auto& each) { return count_trigger(before, each) > 0; }));

  Words advised = scenario.flags + detailed(version);
  for (const Json& finding : before["findings"]) {
    if (finding["trigger"] != "system-gc") advised = advised + finding["flags"].get<Words>();
  }
  CAPTURE(advised);
  const Json after = explain(Replayed{version, scenario.workload, advised}.log());
  const auto unasked = [](const Json& answer) {
    return answer["full"].get<std::size_t>() - count_trigger(answer, "system-gc");
  };
  CHECK(2 * unasked(after) <= unasked(before));
}

TEST_CASE("CMS's cycles and failures are counted as the JVM logs them", "[explain][.jdk8]") {
  const Words flags{"-XX:+UseConcMarkSweepGC",
                    "-Xms22m",
                    "-Xmx22m",
                    "-Xmn10m",
                    "-XX:CMSInitiatingOccupancyFraction=40",
                    "-XX:+UseCMSInitiatingOccupancyOnly",
                    "-XX:+CMSScavengeBeforeRemark",
                    "-Dreplay.wait=400",
                    "-XX:+PrintGCDetails",
                    "-XX:+PrintGCTimeStamps",
                    "-XX:PrintFLSStatistics=1"};
  const Replayed replayed{8, "cms-outrun", flags};
  const auto occurrences = [&](const std::string& pattern) {
    return std::stoi(run({"sh", "-c", R"(grep -o "$0" "$1" | wc -l)", pattern, replayed.log()}).out);
  };
  const Json answer = explain(replayed.log());
  CHECK(answer["cms_cycles"] == occurrences("CMS Initial Mark"));
  CHECK(answer["full"] == occurrences("\\[Metaspace: "));
  CHECK_THAT(answer["notes"].dump(), !Catch::Contains("does not show"));
}

TEST_CASE("the logs of G1 and ZGC are refused", "[explain][jvm]") {
  const int version = GENERATE(from_range(jdks_under_test()));
  const std::string flag = version == 25 ? "-XX:+UseZGC" : "-XX:+UseG1GC";
  const Outcome outcome =
      run_nmt({"heap", "explain", Replayed{version, "churn", {flag, "-Xmx64m", "-verbose:gc"}}.log()});
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, Catch::Contains("only Serial, Parallel and CMS"));
}

TEST_CASE("the simulation's log gives back its collections", "[explain]") {
  std::vector<Scenario> scenarios = kScenarios;
  scenarios.push_back({"cms-outrun", {"-XX:+UseConcMarkSweepGC", "-Xms22m", "-Xmx22m", "-Xmn10m"}});
  scenarios.push_back({"leak", kSerial});
  const TempDir directory;
  for (const Scenario& scenario : scenarios) {
    CAPTURE(scenario.workload);
    const Json simulated =
        ask(Words{"heap", "run", workload(scenario.workload), "--log", directory / "gc.log", "--"} + scenario.flags);
    const Json answer = explain(directory / "gc.log");
    for (const char* field : {"young", "full", "cms_cycles", "events"}) CHECK(answer[field] == simulated[field]);
    CHECK(of_full(answer, "cause") == of_full(simulated, "cause"));
  }
}

TEST_CASE("a script that is fitted to a simulated log repeats its collections", "[explain]") {
  const auto [name, flags] = GENERATE(table<std::string, Words>({
      {"survivor-overflow", kParallel},
      {"promotion-failure", kSerial},
      {"large-objects", {"-XX:+UseSerialGC", "-Xms64m", "-Xmx64m", "-Xmn10m"}},
  }));
  CAPTURE(name);
  const TempDir directory;
  ask(Words{"heap", "run", workload(name), "--log", directory / "gc.log", "--"} + flags);
  check_fitted_script(directory / "gc.log", flags);
}

TEST_CASE("a fitted script repeats the log's collections", "[explain][.jdk8]") {
  const Scenario& scenario = kScenarios.at(GENERATE(0, 2, 3, 5));
  CAPTURE(scenario.workload);
  check_fitted_script(Replayed{8, scenario.workload, scenario.flags + detailed(8)}.log(), scenario.flags);
}

}  // namespace nmt::test
