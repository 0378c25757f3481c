#include <catch2/catch.hpp>

#include "jvm/subject.h"

namespace nmt::test {
namespace {

const Words kHotSpotTracking{"-XX:NativeMemoryTracking=summary"};

void check_close(const Json& ours, std::int64_t truth) {
  CHECK(ours.get<double>() == Approx(static_cast<double>(truth)).epsilon(0.02).margin(256 * kKiB));
}

// Returns the report. HotSpot counts `main_stack` where Java runs on the main thread, whose stack is in no category.
Json check_against_hotspot(const Subject& subject, std::int64_t main_stack = 0) {
  auto theirs = subject.hotspot_committed();
  Json report = subject.report();
  const Json& ours = report["categories"];
  INFO(ours.dump(1));
  check_close(ours["heap"]["committed_bytes"], theirs["Java Heap"]);
  check_close(ours["metaspace"]["committed_bytes"], theirs["Class"] + theirs["Metaspace"]);
  check_close(ours["code"]["committed_bytes"], theirs["Code"]);
  check_close(ours["gc"]["committed_bytes"],
              theirs["GC"] + theirs["Unknown"]);  // Java 8 gives the tables of CMS no row
  check_close(ours["thread"]["reserved_bytes"], theirs["stacks"] - main_stack);
  if (jdk().version() > 8) check_close(report["jvm"]["class_space"]["bytes"], theirs["Class"]);
  CHECK(report["jvm"]["class_space"]["bytes"] > 0);
  CHECK(ours["app"]["committed_bytes"] < kMiB);
  return report;
}

bool has_blind_spot(const Json& report, std::string_view words) {
  return contains(report["blind_spots"].dump(), words);
}

TEST_CASE("heap, metaspace, code and gc agree with HotSpot's own tracking under every collector", "[categories]") {
  const Words collector = GENERATE(from_range(jdk().collectors()));
  const std::string level = GENERATE("detail", "summary");
  CAPTURE(collector, level);
  Subject subject{jdk().java(kHotSpotTracking + collector + Words{"LoaderLeak"}), {"--level", level}};
  const Json report = check_against_hotspot(subject.wait_until_ready().go_on());
  CHECK(report["categories"]["metaspace"]["bytes"] > 20 * kMiB);
  CHECK(report["blind_spots"].empty());
  CHECK(subject.process().finish().status == 0);
}

TEST_CASE("they agree also when libjvm is stripped, and the report names what is a guess", "[categories]") {
  const Words collector = GENERATE(from_range(jdk().collectors()));
  CAPTURE(collector);
  Subject subject{jdk().java(jdk().stripped_home(), kHotSpotTracking + collector + Words{"LoaderLeak"})};
  CHECK(has_blind_spot(check_against_hotspot(subject.wait_until_ready().go_on()), "libjvm.so has no symbols"));
  CHECK(sum_at(subject.sites("metaspace"), "LoaderLeak.redeploy") > 20 * kMiB);
}

TEST_CASE("they agree after the heap has shrunk and classes were unloaded, without the class archive", "[categories]") {
  const Words flags{"-XX:+UseG1GC", "-XX:InitialHeapSize=200m", "-Xshare:off", "-XX:+UseTransparentHugePages"};
  Subject subject{jdk().java(kHotSpotTracking + flags + Words{"Unloading"})};
  check_against_hotspot(subject.wait_until_ready());
}

TEST_CASE("direct is what Unsafe holds", "[categories]") {
  const std::string level = GENERATE("detail", "summary");
  const std::string home = GENERATE(jdk().home(), jdk().stripped_home());
  CAPTURE(level, home);
  Subject subject{jdk().java(home, {"UnsafeLeak"}), {"--level", level}};
  CHECK(subject.wait_until_ready().bytes("direct") == Approx(64 * kMiB).margin(32 * kKiB));
}

TEST_CASE("zlib's memory is app, under its library", "[categories]") {
  const std::string level = GENERATE("detail", "summary");
  Subject subject{jdk().java({"ZipLeak"}), {"--level", level}};
  const Json libraries = subject.wait_until_ready().report()["libraries"];
  std::int64_t zlib = 0;
  for (const auto& [name, share] : libraries.items()) zlib += name.starts_with("libz") ? share["bytes"].get<int>() : 0;
  CHECK(zlib == Approx(200 * 268'112).epsilon(0.01));
  CHECK(!libraries.contains("libjvm.so"));
}

TEST_CASE("a rule about a Java method moves what that method allocates", "[categories]") {
  const std::string level = GENERATE("detail", "summary");
  Subject subject{jdk().java({"UnsafeLeak"}), {"--level", level, "--category", "pages=function:UnsafeLeak.cache*"}};
  CHECK(subject.wait_until_ready().bytes("pages") == 64 * kMiB);
}

TEST_CASE("a JVM that a program starts through JNI_CreateJavaVM is seen as well", "[categories]") {
  Subject subject{
      Words{program("jvm/embed"), jdk().libjvm(), "UnsafeLeak", "-Xmx64m", "-Djava.class.path=" + jdk().class_path()} +
      kHotSpotTracking};
  check_against_hotspot(subject.wait_until_ready(), kMiB);
  CHECK(sum_at(subject.sites("direct"), "UnsafeLeak.cachePage") == Approx(64 * kMiB).epsilon(0.001));
  CHECK(subject.process().finish().status == 0);
}

TEST_CASE("a JVM that is not known is tracked as any process, and the report says so", "[categories]") {
  const Words environment = GENERATE(Words{}, Words{"LIKE_HOTSPOT=1"});
  const TempDir folder;
  const Words command{program("jvm/embed"), program("jvm/libjvm.so"), "Main"};
  CHECK(run(nmt_run({"-o", folder / "record"}, command), environment).status == 3);
  const Json report = ask({"report", folder / "record"});
  CHECK(has_blind_spot(report, "this JVM is not one that nmt knows"));
  CHECK(report["libraries"]["libjvm.so"]["bytes"] == 9 * kMiB);
  CHECK(report["jvm"].is_null());
}

}  // namespace
}  // namespace nmt::test
