#include <catch2/catch.hpp>
#include <csignal>

#include "jvm/subject.h"

namespace nmt::test {
namespace {

Json only_site_at(const Json& sites, std::string_view function) {
  const Json found = sites_at(sites, function);
  INFO(found.dump(1));
  REQUIRE(found.size() == 1);
  return found[0];
}

// As CallPaths prints it: " leaf:27 turn:45 ...".
std::string trace_of(const Json& frames) {
  constexpr std::string_view kClass = "CallPaths.";
  std::string trace;
  for (const Json& frame : frames) {
    if (frame["file"] != "CallPaths.java") continue;
    trace += " " + frame["function"].get<std::string>().substr(kClass.size()) + ":" + frame["line"].dump();
  }
  return trace;
}

TEST_CASE("a leak in zlib reads from the native frame out to the line of Java", "[stacks]") {
  Subject subject{jdk().java({"ZipLeak"})};
  const Json sites = subject.wait_until_ready().sites("app");
  CHECK(sites[0]["bytes"].get<int>() == Approx(200 * 268'112).epsilon(0.01));
  CHECK(sum_at(sites, "ZipLeak.roundTrip") == 0);
  const Json& frames = sites[0]["frames"];
  INFO(frames.dump(1));
  CHECK(passes_through(frames, {"deflateInit2_", "Java_java_util_zip_Deflater_init", "java.util.zip.Deflater.init",
                                "java.util.zip.Deflater.<init>", "ZipLeak.compressReply"}));
  CHECK(frames.back() ==
        Json{{"function", "ZipLeak.main"}, {"module", nullptr}, {"file", "ZipLeak.java"}, {"line", 46}});
}

TEST_CASE("each call path is one site with the JVM's own stack trace, however it is compiled", "[stacks]") {
  const auto [flags, rounds] = GENERATE(table<Words, int>({
      {{"-Xint"}, 50},
      {{"-XX:+UseG1GC"}, 3000},
      {{"-XX:TieredStopAtLevel=1", "-XX:+UseParallelGC"}, 3000},
      {{"-XX:-TieredCompilation", "-Xbatch", "-XX:+PreserveFramePointer"}, 3000},
  }));
  CAPTURE(flags);
  Subject subject{jdk().java(flags + Words{"CallPaths", std::to_string(rounds)})};
  std::map<std::int64_t, std::string> traces;
  while (traces.size() < 64) {
    const std::string line = subject.process().wait_for_line("path ");
    traces[std::stoi(line)] = line.substr(line.find(' '));
  }
  const Json sites = sites_at(subject.wait_until_ready().sites("direct"), "CallPaths.leaf");
  CHECK(sites.size() == traces.size());
  for (const Json& site : sites) {
    CAPTURE(site.dump());
    REQUIRE(site["allocations"] == 4 * rounds);
    REQUIRE(trace_of(site["frames"]) == traces[site["bytes"].get<std::int64_t>() / 4]);
  }
}

TEST_CASE("deep stacks, initializers, running loops, overflows and redefined classes keep their frames", "[stacks]") {
  Subject subject{jdk().java({"-Xss512k", jdk().agent("OddPlaces"), "OddPlaces"})};
  CHECK(subject.process().wait_for_line("child ended with ") == "7");
  std::map<std::int64_t, Json> by_size;
  std::map<std::string, std::int64_t> by_version;
  for (const Json& site : subject.wait_until_ready().sites("direct")) {
    by_size[site["bytes"]] = site["frames"];
    for (const Json& frame : site["frames"]) {
      if (frame["function"] == "OddPlaces$Patched.store") by_version[frame["file"]] += site["bytes"].get<int>();
    }
  }
  CHECK(passes_through(by_size[kMiB], Words(240, "OddPlaces.descend") + Words{"OddPlaces.main"}));
  CHECK(passes_through(by_size[2 * kMiB], Words(256, "OddPlaces.descend") + Words{"[stack cut]"}));
  CHECK(passes_through(by_size[3 * kMiB], {"OddPlaces$Table.<clinit>", "OddPlaces.main"}));
  CHECK(passes_through(by_size[4 * kMiB], {"OddPlaces.longLoop", "OddPlaces.main"}));
  CHECK(passes_through(by_size[5 * kMiB], {"Unsafe.reallocateMemory", "OddPlaces.grow"}));
  CHECK(passes_through(by_size[6 * kMiB], {"OddPlaces.größe", "OddPlaces.main"}));
  CHECK(by_version.size() == 10);
  for (const auto& [file, bytes] : by_version) CHECK(bytes == 200 * kKiB);
}

TEST_CASE("names are right where unloaded code is replaced, and outlive their classes and a kill -9", "[stacks]") {
  const Words collector = GENERATE(Words{"-XX:+UseSerialGC"}, jdk().collectors().back());
  Subject subject{jdk().java(collector + Words{"-XX:ReservedCodeCacheSize=5m", "Unloading"})};
  REQUIRE(kill(std::stoi(subject.wait_until_ready().pid()), SIGKILL) == 0);
  CHECK(subject.process().finish().status == 128 + SIGKILL);
  const Json sites = subject.sites("direct");
  for (int number = 10; number < 50; ++number) {
    const Json site = only_site_at(sites, "Unloading$Plugin" + std::to_string(number) + ".serve");
    CHECK(site["bytes"] == number * kKiB);
    CHECK(site["allocations"] == 8000);
  }
}

TEST_CASE("a leaked thread names the code that started it", "[stacks]") {
  Subject subject{jdk().java({"ThreadLeak"})};
  const std::int64_t before = subject.wait_until_ready().usage("thread")["reserved_bytes"];
  const std::int64_t after = subject.go_on().usage("thread")["reserved_bytes"];
  CHECK(after - before == Approx(50 * kMiB).margin(3 * kMiB));
  const Json site = only_site_at(subject.sites("thread"), "ThreadLeak.openConnection");
  CHECK(site["count"] == 100);
  CHECK(passes_through(site["frames"], {"JVM_StartThread", "java.lang.Thread.start", "ThreadLeak.main"}));
}

TEST_CASE("leaked classes name the code that loaded them", "[stacks]") {
  Subject subject{jdk().java({"LoaderLeak"})};
  const std::int64_t before = subject.wait_until_ready().bytes("metaspace");
  const std::int64_t growth = subject.go_on().bytes("metaspace") - before;
  CHECK(sum_at(subject.sites("metaspace"), "LoaderLeak.redeploy") == Approx(growth).epsilon(0.1));
}

TEST_CASE("a JNI library's blocks have Java callers, and so has what it calls back", "[stacks]") {
  Subject subject{jdk().java({"JniLeak", program("jvm/libsessions.so")})};
  CHECK(subject.wait_until_ready().report()["libraries"]["libsessions.so"]["bytes"] == 30 * kMiB);
  CHECK(
      passes_through(subject.sites("app")[0]["frames"], {"Java_JniLeak_open", "JniLeak.openSession", "JniLeak.main"}));
  const Json callback = only_site_at(subject.sites("direct"), "JniLeak.onEvent");
  CHECK(callback["bytes"] == 5 * kMiB);
  CHECK(passes_through(callback["frames"], {"JniLeak.onEvent", "JniLeak.dispatch", "JniLeak.poll", "JniLeak.main"}));
}

TEST_CASE("Netty's buffers are direct, and name the handler that took them", "[stacks]") {
  const std::string allocator = GENERATE("pooled", "unpooled");
  const std::string cleaners = GENERATE("-Dio.netty.maxDirectMemory=0", "-Dio.netty.tryReflectionSetAccessible=true");
  CAPTURE(allocator, cleaners);
  const Words opens = jdk().version() > 8 ? Words{"--add-opens=java.base/java.nio=ALL-UNNAMED"} : Words{};
  Subject subject{jdk().java(opens + Words{cleaners, "NettyLeak", allocator})};
  const double truth = std::stod(subject.process().wait_for_line("netty holds "));
  CHECK(truth >= 50 * kMiB);
  CHECK(subject.wait_until_ready().bytes("direct") == Approx(truth).epsilon(0.01));
  CHECK(sum_at(subject.sites("direct"), "NettyLeak$FrameDecoder.decode") == Approx(truth).epsilon(0.01));
}

TEST_CASE("an arena is direct and a downcall's malloc is app", from_java(21, "[stacks]")) {
  Subject subject{jdk().java({"ForeignLeak"})};
  const Json direct = subject.wait_until_ready().sites("direct");
  CHECK(only_site_at(direct, "ForeignLeak.openTable")["bytes"] == 20 * kMiB);
  CHECK(only_site_at(direct, "ForeignLeak.useTable")["bytes"] == 0);
  const Json downcall = subject.sites("app")[0];
  CHECK(has_frame(downcall["frames"], "ForeignLeak.callMalloc"));
  CHECK(downcall["bytes"] == 2'000'000);
}

TEST_CASE("a stack goes on through an upcall", from_java(21, "[stacks]")) {
  Subject subject{jdk().java({"ForeignLeak"})};
  const Json site = only_site_at(subject.wait_until_ready().sites("direct"), "ForeignLeak.onEvent");
  CHECK(site["bytes"] == 20'000 * 64);
  CHECK(passes_through(site["frames"], {"ForeignLeak.onEvent", "ForeignLeak.raiseEvents", "ForeignLeak.main"}));
}

TEST_CASE("a virtual thread's stack is whole, or marked as cut where it was resumed", from_java(21, "[stacks]")) {
  Subject subject{jdk().java({"VirtualLeak"})};
  const Json sites = sites_at(subject.wait_until_ready().sites("direct"), "VirtualLeak.store");
  CHECK(sum_at(sites, "VirtualLeak.store") == kKiB * 200 * 50);
  CHECK(sum_at(sites, "java.lang.VirtualThread.run") >= kKiB * 200);
  CHECK(sum_at(sites, "java.lang.VirtualThread.run") + sum_at(sites, "[stack cut]") == kKiB * 200 * 50);
  CHECK(sum_at(sites, "ForkJoinPool") == 0);
}

}  // namespace
}  // namespace nmt::test
