#include <catch2/catch.hpp>

#include "jvm/subject.h"

namespace nmt::test {
namespace {

const Words kCeiling{"--max-direct-memory", "32m"};

TEST_CASE("an endless Unsafe loop gets OutOfMemoryError at the ceiling, and the JVM lives on", "[ceiling]") {
  const auto [level, hotspots_tracking] =
      GENERATE(table<std::string, std::string>({{"detail", "off"}, {"summary", "off"}, {"detail", "summary"}}));
  CAPTURE(level, hotspots_tracking);
  Subject subject{jdk().java({"-XX:NativeMemoryTracking=" + hotspots_tracking, "EndlessUnsafe"}),
                  kCeiling + Words{"--level", level}};
  CHECK(std::stoll(subject.process().wait_for_line("refused after ")) >= 31 * kMiB);
  CHECK(subject.process().wait_for_line("growth ") == "refused, holding 42");
  CHECK(subject.process().wait_for_line("growth ") == "granted, holding 42");
  const Json direct = subject.wait_until_ready().usage("direct");
  CHECK(direct["peak_bytes"] <= 32 * kMiB);
  CHECK(direct["refusals"] == 2);
  const Outcome outcome = subject.process().finish();
  CHECK(outcome.status == 0);
  CHECK(contains(outcome.err, "nmt: limit: the direct ceiling"));
  CHECK(contains(outcome.err, "EndlessUnsafe.main (EndlessUnsafe.java:"));
}

void check_never_refused(const Words& arguments, const Words& ceiling = kCeiling) {
  Subject subject{jdk().java(Words{"-Xms256m", "-XX:MaxDirectMemorySize=1g"} + arguments), ceiling};
  const Json direct = subject.wait_until_ready().usage("direct");
  CHECK(direct["peak_bytes"] <= 32 * kMiB);
  CHECK(direct["refusals"] == 0);
  CHECK(!contains(subject.process().finish().err, "nmt:"));
}

TEST_CASE("a program that churns direct buffers is never refused", "[ceiling]") {
  const Words collector = GENERATE(from_range(jdk().collectors()));
  CAPTURE(collector);
  check_never_refused(collector + Words{"BufferChurn"});
}

TEST_CASE("nor is it when System.gc is turned off", "[ceiling]") {
  check_never_refused({"-XX:+DisableExplicitGC", "BufferChurn"});
}

TEST_CASE("nor is it under Shenandoah, which drops even JVMTI's collections then", from_java(17, "[ceiling]")) {
  check_never_refused({"-XX:+UseShenandoahGC", "-XX:+DisableExplicitGC", "BufferChurn"});
}

TEST_CASE("nor is it aborted", "[ceiling]") { check_never_refused({"BufferChurn"}, {"--limit", "direct=32m:abort"}); }

TEST_CASE("nor are eight threads that churn at once", "[ceiling]") { check_never_refused({"ParallelChurn"}); }

const Words kTotalCeiling{"--limit", "total=180m"};
const Words kG1{"-XX:+UseG1GC", "-XX:ParallelGCThreads=4", "-Xms64m"};

TEST_CASE("under a total ceiling there is room for the collections that churn needs", "[ceiling]") {
  // The second flag makes each full collection want a far larger heap.
  const Words growth = GENERATE(Words{}, Words{"-XX:MaxHeapFreeRatio=100", "-XX:MinHeapFreeRatio=99"});
  CAPTURE(growth);
  Subject subject{jdk().java(kG1 + growth + Words{"-XX:MaxDirectMemorySize=1g", "BufferChurn"}), kTotalCeiling};
  CHECK(subject.wait_until_ready().report()["total"]["peak_bytes"] <= 180 * kMiB);
  CHECK(!contains(subject.process().finish().err, "nmt:"));
}

TEST_CASE("and for what a collection adds to a heap that has grown", "[ceiling]") {
  const std::string last = jdk().version() == 8 ? "-XX:+UseConcMarkSweepGC" : "-XX:+UseZGC";
  const std::string collector = GENERATE_COPY(as<std::string>{}, "-XX:+UseSerialGC", last);
  // In about one run of four, a CMS cycle grows old when direct memory has taken the room already.
  const int round = GENERATE_COPY(range(0, contains(collector, "ConcMarkSweep") ? 8 : 1));
  CAPTURE(collector, round);
  const Words flags{collector, "-Xms16m", "-XX:MaxDirectMemorySize=1g"};
  Subject subject{jdk().java(flags + Words{"-Dobjects=600000", "BufferChurn"}), {"--limit", "total=300m"}};
  // A refused buffer would end the program. Only CMS's background cycle may find that its heap cannot grow.
  const Json total = subject.wait_until_ready().report()["total"];
  CHECK(total["peak_bytes"] <= 300 * kMiB);
  CHECK((total["refusals"] == 0 || contains(collector, "ConcMarkSweep")));
  CHECK(subject.process().finish().status == 0);
}

TEST_CASE("a heap that only wants more free room keeps its size at a ceiling", "[ceiling]") {
  const Words collector{jdk().version() == 8 ? "-XX:+UseConcMarkSweepGC" : "-XX:+UseSerialGC"};
  const auto [name, mebibytes] = GENERATE(table<std::string, std::int64_t>({{"heap", 80}, {"total", 180}}));
  CAPTURE(name);
  const Words roomy{"-Xms16m", "-XX:MaxHeapFreeRatio=100", "-XX:MinHeapFreeRatio=90", "HeapGrowth"};
  Subject subject{jdk().java(collector + roomy), {"--limit", name + "=" + std::to_string(mebibytes) + "m"}};
  subject.wait_until_ready();
  const Json usage = name == "total" ? subject.report()["total"] : subject.usage(name);
  CHECK(usage["peak_bytes"] <= mebibytes * kMiB);
  CHECK(usage["refusals"] > 0);
  CHECK(subject.process().finish().status == 0);
}

TEST_CASE("a heap that leaks is reported at a ceiling, and no collector asks again for ever", "[ceiling]") {
  const Words collector = GENERATE(from_range(jdk().collectors()));
  const Words java = jdk().java(collector + Words{"-Xms16m", "-Dleak=true", "HeapGrowth"});
  const Outcome outcome = run(nmt_run({"--quiet", "--limit", "heap=80m"}, java));
  CAPTURE(collector, outcome.out);
  CHECK(contains(outcome.err, "nmt: limit: the heap ceiling"));
  CHECK((outcome.status == 0) == contains(outcome.out, "heap refused"));
}

TEST_CASE("a direct leak gets OutOfMemoryError short of a total ceiling, and is told why", "[ceiling]") {
  Subject subject{jdk().java(kG1 + Words{"EndlessUnsafe"}), kTotalCeiling};
  subject.process().wait_for_line("refused after ");
  const Json total = subject.wait_until_ready().report()["total"];
  CHECK(total["bytes"] >= 150 * kMiB);
  CHECK(total["peak_bytes"] <= 180 * kMiB);
  const Outcome outcome = subject.process().finish();
  CHECK(outcome.status == 0);
  CHECK(contains(outcome.err, "kept for the garbage collector"));
}

TEST_CASE("no collection is asked for where a ceiling would refuse its memory", "[ceiling]") {
  Subject subject{jdk().java(kG1 + Words{"-Dwait=true", "EndlessUnsafe"}), kCeiling};
  const std::int64_t limit = subject.wait_until_ready().bytes("internal") + 2 * kMiB;
  REQUIRE(run_nmt({"limit", subject.pid(), "internal=" + std::to_string(limit)}).status == 0);
  subject.process().send("\n");
  subject.process().wait_for_line("refused after ");
  CHECK(subject.wait_until_ready().usage("internal")["refusals"] == 0);
}

TEST_CASE("a direct ceiling can be set in a running JVM", "[ceiling]") {
  Subject subject{jdk().java({"-Dwait=true", "EndlessUnsafe"})};
  REQUIRE(run_nmt({"limit", subject.wait_until_ready().pid(), "direct=8m"}).status == 0);
  subject.process().send("\n");
  CHECK(std::stoll(subject.process().wait_for_line("refused after ")) == Approx(8 * kMiB).margin(kMiB));
}

TEST_CASE("Netty gets OutOfMemoryError at the ceiling", "[ceiling]") {
  Subject subject{jdk().java({"NettyLeak", "unpooled"}), kCeiling};
  subject.process().wait_for_line("refused");
  CHECK(subject.wait_until_ready().usage("direct")["peak_bytes"] <= 32 * kMiB);
  CHECK(subject.process().finish().status == 0);
}

TEST_CASE("where a ceiling ends the JVM, our report with the holders comes first", "[ceiling]") {
  const auto [limit, main_class, holder] = GENERATE(table<std::string, std::string, std::string>({
      {"metaspace=20m", "LoaderLeak", "LoaderLeak.redeploy"},
      {"heap=4m", "LoaderLeak", "asked by"},
      {"code=1m", "LoaderLeak", "asked by"},
      {"internal=1m", "LoaderLeak", "of internal is held by"},
      {"total=50m", "LoaderLeak", "of heap is held by"},
      {"app=20m", "ZipLeak", "ZipLeak.compressReply"},
      {"thread=40m", "ThreadLeak", "ThreadLeak.openConnection"},
  }));
  const Words java = jdk().java({"-Xms16m", "-XX:+UseSerialGC", main_class});
  const Outcome outcome =
      run(Words{"sh", "-c", "exec \"$@\" 2>&1", "sh"} + nmt_run({"--quiet", "--limit", limit}, java));
  CAPTURE(limit, outcome.out);
  const std::size_t report = outcome.out.find("nmt: limit: the " + limit.substr(0, limit.find('=')) + " ceiling");
  REQUIRE(report != std::string::npos);
  CHECK(outcome.status != 0);
  CHECK(outcome.out.find(holder, report) != std::string::npos);
  for (const char* jvms_words : {"insufficient memory", "OutOfMemoryError", "Error occurred", "fatal error"}) {
    CHECK(outcome.out.find(jvms_words) > report);
  }
}

}  // namespace
}  // namespace nmt::test
