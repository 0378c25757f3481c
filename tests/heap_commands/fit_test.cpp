#include <catch2/catch.hpp>
#include <random>

#include "heap/fit/suggestion.h"
#include "heap/fit/verdict.h"
#include "heap/flags/flag_words.h"
#include "heap_commands/explained.h"
#include "heap_commands/java.h"
#include "process/files.h"

namespace nmt::test {
namespace {

constexpr std::int64_t kMega = 1 << 20;
const Words kLimits{"-XX:MaxMetaspaceSize=64m", "-XX:MaxDirectMemorySize=32m", "-XX:ReservedCodeCacheSize=32m"};

Json fit(const Words& options, const Words& flags) { return ask(Words{"heap", "fit"} + options + Words{"--"} + flags); }
std::int64_t worst(const Json& answer, const char* category) {
  return answer.at("categories").at(category).at("bytes");
}

// The number after `label`, which comes after `row`.
std::int64_t kilobytes_in(const std::string& text, const std::string& row, const std::string& label) {
  const std::size_t at = text.find(row);
  return at == std::string::npos ? 0 : 1024 * std::stoll(text.substr(text.find(label, at) + label.size()));
}

}  // namespace

TEST_CASE("the verdict changes at the byte where the total meets the container", "[fit]") {
  const Words flags = Words{"-XX:+UseSerialGC", "-Xmx256m"} + kLimits;
  const Json answer = fit({"--container", "1g"}, flags);
  CHECK(worst(answer, "heap") == 256 * kMega);
  CHECK(worst(answer, "metaspace") == 64 * kMega);
  CHECK(worst(answer, "direct") == 32 * kMega);
  CHECK(worst(answer, "code") == 32 * kMega);
  std::int64_t total = 0;
  for (const Json& category : answer["categories"]) total += category["bytes"].get<std::int64_t>();
  CHECK(answer["total_bytes"] == total);
  CHECK(run_nmt(Words{"heap", "fit", "--container", std::to_string(total), "--"} + flags).status == 0);
  CHECK(run_nmt(Words{"heap", "fit", "--container", std::to_string(total - 1), "--"} + flags).status == 1);
}

TEST_CASE("what breaks first depends on what overflows", "[fit]") {
  const auto breaks = [](const Words& options, const Words& flags) {
    const Json first = fit(options, flags)["breaks_first"];
    return first["category"].get<std::string>() + " " + first["failure"].get<std::string>();
  };
  CHECK(breaks({"--container", "1g"}, {"-Xmx1g"}) == "heap oom-kill");
  CHECK(breaks({"--container", "1g"}, {"-Xmx600m"}) == "direct oom-kill");
  CHECK(breaks({"--container", "1g", "--threads", "900"}, Words{"-Xmx256m"} + kLimits) == "thread oom-kill");
  CHECK(breaks({"--container", "4g", "--need", "metaspace=90m"}, Words{"-Xmx256m"} + kLimits) ==
        "metaspace oom-metaspace");
  CHECK(breaks({"--container", "4g"}, {"-Xmx256m"}) == "metaspace oom-kill");
}

TEST_CASE("flags are read as people paste them, and the others are named", "[fit]") {
  const Json answer = fit({"--container", "2Gi"},
                          {"JAVA_OPTS=\"-XX:MaxRAMPercentage=75.0 \\\n -XX:+UseG1GC -XX:MaxMetaSpaceSize=1m\""});
  CHECK(worst(answer, "heap") == 1536 * kMega);
  CHECK(worst(answer, "direct") == 1536 * kMega);
  CHECK(answer["fits"] == false);
  CHECK(answer["ignored_flags"] == Words{"-XX:MaxMetaSpaceSize=1m"});
}

TEST_CASE("values that only JDK 8 refuses are taken", "[fit]") {
  const Words flags{"-mx1800m", "-Xss200k", "-XX:MaxTenuringThreshold=16", "-XX:CompressedClassSpaceSize=4g"};
  CHECK(worst(fit({"--container", "2g"}, flags), "heap") == 1800 * kMega);
}

TEST_CASE("the heap's size is put down to the flag that decides it", "[fit]") {
  const auto [flag, source] = GENERATE(table<std::string, std::string>({
      {"-Xms2g", "raised to -Xms"},
      {"-Xmn1g", "raised to hold -Xmn"},
      {"-XX:MaxRAM=8g", "share of -XX:MaxRAM"},
      {"-Xms64m", "share of the container"},
  }));
  CHECK_THAT(fit({"--container", "2g"}, {flag})["categories"]["heap"]["source"], Catch::EndsWith(source));
}

TEST_CASE("bad usage ends with status 2 and names the cause", "[fit]") {
  const auto [words, cause] = GENERATE(table<Words, std::string>({
      {Words{"--", "-Xmx1g"}, "--container"},
      {Words{"--container", "lots"}, "lots"},
      {Words{"--container", "512"}, "give a unit"},
      {Words{"--container", "1g", "--", "-Xmx1.5g"}, "-Xmx1.5g"},
      {Words{"--container", "1g", "--need", "stack=1m"}, "stack=1m"},
      {Words{"--container", "1g", "--threads", "0"}, "--threads"},
  }));
  const Outcome outcome = run_nmt(Words{"heap", "fit"} + words);
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, Catch::Contains(cause));
}

TEST_CASE("suggested flags fit, alone or after the old ones", "[fit]") {
  const std::vector<Words> choices{
      {"-Xmx300m", "-Xmx2g", "-Xms4g -Xmx4g -Xmn3g", "-XX:MaxRAMPercentage=90", "-Xms1g", ""},
      {"-XX:+UseG1GC", "-XX:+UseZGC", "-XX:+UseConcMarkSweepGC", "-XX:+UseParallelGC", ""},
      {"-XX:MaxMetaspaceSize=1g", "-XX:MaxMetaspaceSize=40m", ""},
      {"-XX:MaxDirectMemorySize=2g", "-Xss8m", "-XX:+AlwaysPreTouch", ""},
      {"-Dio.netty.maxDirectMemory=536870912", "-ss4m", "-XX:ThreadStackSize=4096", ""},
  };
  std::mt19937 random{1};
  int suggested = 0;
  for (int round = 0; round < 300; ++round) {
    Words pasted;
    for (const Words& choice : choices) pasted.push_back(choice[random() % choice.size()]);
    const Words words = heap::split_jvm_flags(pasted);
    heap::fit::Deployment deployment{.container = (384 + random() % 4000) * heap::kMiB};
    if (random() % 2 == 0) deployment.needs[record::Category::metaspace] = 50 * heap::kMiB;
    const auto fits = [&](const Words& flags) {
      return judge(heap::fit::footprint_of(heap::parse_jvm_flags(flags), deployment), deployment).fits;
    };
    if (fits(words)) continue;
    CAPTURE(words, deployment.container);
    const auto suggestion = heap::fit::suggest_flags(words, deployment);
    REQUIRE(suggestion);
    CHECK(fits(suggestion.value().flags));
    CHECK(fits(words + suggestion.value().flags));
    ++suggested;
  }
  CHECK(suggested > 100);
}

TEST_CASE("no flags are suggested for a container that no JVM fits", "[fit]") {
  const Json answer = fit({"--container", "32m"}, {"-Xmx16m"});
  CHECK(answer["fits"] == false);
  CHECK(answer["suggested_flags"].is_null());
}

TEST_CASE("a record's peaks are taken as the program's needs", "[fit]") {
  const TempDir directory;
  const std::string record = directory / "app.nmt";
  ask({"heap", "run", workload("loader-leak"), "-o", record, "--", "-XX:+UseSerialGC", "-Xmx64m"});
  const Json peak = ask({"report", record})["categories"]["metaspace"]["peak_bytes"];
  CHECK(worst(fit({"--container", "2g", "--record", record}, {"-Xmx64m"}), "metaspace") == peak);
  const Json capped = fit({"--container", "2g", "--record", record}, {"-Xmx64m", "-XX:MaxMetaspaceSize=32m"});
  CHECK(capped["breaks_first"]["failure"] == "oom-metaspace");
  CHECK(fit({"--container", "2g", "--record", record}, capped["suggested_flags"])["fits"] == true);
}

TEST_CASE("the heap's size is the one that a JVM works out", "[fit]") {
  const std::string container = GENERATE("200m", "1g", "48g");
  const Words flags = GENERATE(Words{}, Words{"-XX:MaxRAMPercentage=75.0"});
  const Outcome java = run(Words{jdk_tool(kDebiansJdk, "java"), "-XX:+UseSerialGC", "-XX:MaxRAM=" + container, "-Xms8m",
                                 "-XX:+PrintFlagsFinal"} +
                           flags + Words{"-version"});
  CAPTURE(container, flags);
  CHECK(worst(fit({"--container", container}, flags), "heap") == kilobytes_in(java.out, " MaxHeapSize ", "= ") / 1024);
}

TEST_CASE("a real JVM that takes all that the suggested flags allow stays within the estimate", "[fit][jvm]") {
  const std::map<int, std::string> collectors{
      {8, "-XX:+UseConcMarkSweepGC"}, {17, "-XX:+UseG1GC"}, {21, "-XX:+UseParallelGC"}, {25, "-XX:+UseSerialGC"}};
  const int version = GENERATE(from_range(jdks_under_test()));
  const std::string& collector = collectors.at(version);
  CAPTURE(version, collector);
  const Words options{"--container", "600m", "--cpus", "4"};
  const Words flags = fit(options, {collector, "-Xms2g", "-Xmx2g", "-XX:+AlwaysPreTouch"})["suggested_flags"];
  const Json estimate = fit(options, flags);
  REQUIRE(estimate["fits"] == true);

  const TempDir output;
  Process java{
      Words{jdk_tool(version, "java"), "-XX:ActiveProcessorCount=4", "-XX:NativeMemoryTracking=summary"} + flags +
      Words{"-cp", java_classes(), "FillEverything", "50", "1", source_path("tools/heap/Replay.java"), output.path()}};
  java.wait_until_ready();
  const std::string pid = std::to_string(java.pid());
  const std::string tracked = run({jdk_tool(version, "jcmd"), pid, "VM.native_memory"}).out;
  // JDK 8 files most of CMS's tables under Unknown.
  const std::int64_t gc =
      kilobytes_in(tracked, " GC (", "committed=") + kilobytes_in(tracked, " Unknown (", "committed=");
  CHECK(gc <= worst(estimate, "gc"));
  CHECK(gc >= worst(estimate, "gc") / 3);
  const std::int64_t peak = kilobytes_in(process::read_file("/proc/" + pid + "/status"), "VmHWM", ":");
  CHECK(peak <= estimate["total_bytes"]);
  CHECK(peak >= worst(estimate, "heap"));
}

}  // namespace nmt::test
