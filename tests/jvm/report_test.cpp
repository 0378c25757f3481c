#include <catch2/catch.hpp>
#include <csignal>
#include <thread>

#include "analysis/memory_limit.h"
#include "analysis/record_io/save.h"
#include "analysis/target.h"
#include "jvm/subject.h"

namespace nmt::test {
namespace {

const Words kBounded{"-Xmx128m", "-XX:MaxDirectMemorySize=16m",   "-XX:MaxMetaspaceSize=64m",
                     "-Xss512k", "-XX:ReservedCodeCacheSize=32m", "-XX:+UseParallelGC"};

// The record as it would have been saved in a container of that size.
std::string save_in_container(const Subject& subject, std::int64_t limit) {
  analysis::Profile profile = analysis::open_profile(subject.record());
  profile.facts[std::string{analysis::kMemoryLimitFact}] = std::to_string(limit);
  const std::string path = subject.record() + ".saved";
  analysis::save_record(profile, path);
  return path;
}

bool is_leak_plain(const Subject& subject) {
  const Json answer = Json::parse(run_nmt({"why", subject.record(), "--json"}).out);
  REQUIRE(answer["process"]["state"] == "running");
  const Json& suspects = answer["suspects"];
  return !suspects.empty() && suspects[0]["category"] == "direct" && suspects[0]["bytes"] > 16 * kMiB;
}

TEST_CASE("the report sets each category beside its flag, and their sum beside the container's limit", "[report]") {
  Subject subject{jdk().java(kBounded + Words{"UnsafeLeak"})};
  const std::string tight = save_in_container(subject.wait_until_ready(), 200 * kMiB);
  const Json report = ask({"report", tight});
  const Json& jvm = report["jvm"];
  const Json& bounds = jvm["bounds"];
  CHECK(jvm["version"] == jdk().version());
  CHECK(jvm["collector"] == "Parallel");
  CHECK(jvm["stack_bytes"] == 512 * kKiB);
  CHECK(bounds["heap"]["bound_bytes"] == 128 * kMiB);
  CHECK(bounds["direct"]["bound_bytes"] == 16 * kMiB);
  CHECK(bounds["metaspace"]["bound_bytes"] == 64 * kMiB);
  CHECK(bounds["code"]["bound_bytes"] == 32 * kMiB);
  CHECK(bounds["thread"]["bound_bytes"] >= jvm["threads"].get<std::int64_t>() * 512 * kKiB);
  CHECK(jvm["bytes"] == report["total"]["bytes"].get<int>() + report["categories"]["tracker"]["bytes"].get<int>());
  // Direct memory is past its flag, so it counts with what it holds.
  CHECK(jvm["bound_bytes"] == (128 + 64 + 32) * kMiB + bounds["direct"]["bytes"].get<int>() +
                                  bounds["thread"]["bound_bytes"].get<int>() + bounds["other"]["bytes"].get<int>());
  CHECK(jvm["container_limit_bytes"] == 200 * kMiB);
  CHECK(jvm["fits"] == false);

  const std::string text = run_nmt({"report", tight}).out;
  CAPTURE(text);
  for (const char* words : {"128.0 MiB  -Xmx", "64.0 MiB  -XX:MaxMetaspaceSize", "class space", "-Xss of 512.0 KiB",
                            "cannot all fit", "limit of 200.0 MiB", "past -XX:MaxDirectMemorySize"}) {
    CHECK(contains(text, words));
  }

  const std::string roomy = save_in_container(subject, 1024 * kMiB);
  CHECK(ask({"report", roomy})["jvm"]["fits"] == true);
  CHECK(!contains(run_nmt({"report", roomy}).out, "cannot all fit"));
}

TEST_CASE("without their flags, direct is bound by the heap's size and metaspace by a ceiling or nothing", "[report]") {
  Subject subject{jdk().java({"LoaderLeak"})};
  const Json unbounded = subject.wait_until_ready().report()["jvm"]["bounds"];
  CHECK(unbounded["direct"]["bound_bytes"] == 256 * kMiB);
  CHECK(unbounded["metaspace"]["bound_bytes"].is_null());
  REQUIRE(run_nmt({"limit", subject.pid(), "metaspace=100m"}).status == 0);
  CHECK(subject.report()["jvm"]["bounds"]["metaspace"]["bound_bytes"] == 100 * kMiB);
}

TEST_CASE("the report at the end of a run leads with the program's own line", "[report]") {
  const auto [main_class, line] = GENERATE(table<std::string, std::string>({
      {"ZipLeak", "  ZipLeak.compressReply (ZipLeak.java:25) < ZipLeak.main"},
      {"UnsafeLeak", "  UnsafeLeak.cachePage (UnsafeLeak.java:12) < UnsafeLeak.main"},
  }));
  const std::string text = run(nmt_run({}, jdk().java({main_class}))).err;
  CAPTURE(text);
  const std::size_t first_stack = text.find('\n', text.find("Largest stacks")) + 1;
  CHECK(text.substr(first_stack, text.find('\n', first_stack) - first_stack).ends_with(line));
}

// Debian's Netty reads its sockets with methods that Java 8 lacks.
TEST_CASE("why names the handler that leaks in a Netty server, also once that is killed", from_java(9, "[report]")) {
  Subject subject{jdk().java({"-Dio.netty.allocator.maxOrder=6", "Gateway"}), {"--max-direct-memory", "512m"}};
  const Words question{"why", subject.wait_until_ready().record()};
  // On a busy machine the server's warm-up can outlast the first verdicts.
  while (!is_leak_plain(subject)) std::this_thread::sleep_for(std::chrono::seconds{1});
  REQUIRE(kill(std::stoi(subject.pid()), SIGKILL) == 0);
  subject.process().finish();

  const Json answer = ask(question);
  INFO(answer.dump(1));
  CHECK(answer["death"]["cause"] == "signal");
  REQUIRE(!answer["suspects"].empty());
  CHECK(answer["suspects"][0]["category"] == "direct");
  CHECK(contains(run_nmt(question).out, "Gateway$Renderer.channelRead0 (Gateway.java:27)"));
}

}  // namespace
}  // namespace nmt::test
