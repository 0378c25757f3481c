#include <catch2/catch.hpp>

#include "heap/input_error.h"
#include "heap/simulation.h"

namespace nmt::heap {

TEST_CASE("flags are read as people paste them", "[flags]") {
  const std::string pasted =
      GENERATE("-Xmx2g -Xss512k -XX:+UseSerialGC",
               "java -Xmx1g -Xmx2G -XX:ThreadStackSize=512 -XX:+UseSerialGC -jar app.jar --port 80",
               "export JAVA_OPTS=\"$JAVA_OPTS -Xmx2048m -Xss512K -XX:+UseSerialGC\"",
               "/usr/bin/java \\\r\n\t-XX:MaxHeapSize=2147483648 \\\n -cp a.jar -Xss512k -XX:+UseSerialGC Main",
               R"(ENTRYPOINT ["java", "-XX:MaxHeapSize=2g","-Xss512k", "-XX:+UseSerialGC", "-jar", "app.jar"])",
               R"(ENTRYPOINT ["sh", "-c", "java -Xmx2g -Xss512k -XX:+UseSerialGC -jar app.jar"])",
               "docker run -m 4g -e JAVA_TOOL_OPTIONS=-Xmx2g app /opt/bin/java -Xss512k -XX:+UseSerialGC Main java",
               "--enable-native-access ALL-UNNAMED -Xmx2g --add-reads a=b -Xss512k -XX:+UseSerialGC -m app/Main",
               "-mx2g -ss512k -XX:+UseSerialGC -XX:ActiveProcessorCount=-1 -XX:MaxMetaspaceSize=18446744073709547520",
               "ENV JAVA_TOOL_OPTIONS -Xmx2g -Xss512k -XX:+UseSerialGC",
               "args:\n  - -Xmx2g\n  - '-Xss512k'\n  - -XX:+UseSerialGC",
               "\xef\xbb\xbf# The heap\r\n-Xmx2g  # was -Xmx1g\r\n\r\n#-Xss1m\r\n-Xss512k\r\n-XX:+UseSerialGC\r\n");
  const JvmFlags flags = flags_of(pasted);
  CHECK(flags.max_heap == 2 * kGiB);
  CHECK(flags.thread_stack() == 512 * kKiB);
  CHECK(flags.collector() == CollectorKind::serial);
  CHECK(flags.unmodelled.empty());
}

TEST_CASE("a flag that is not modelled is named", "[flags]") {
  CHECK(flags_of("-Xmx1g -XX:+AlwaysPreTouch -XX:OnError='kill -9 %p' -Da=b").unmodelled ==
        std::vector<std::string>{"-XX:+AlwaysPreTouch", "-XX:OnError=kill -9 %p", "-Da=b"});
}

TEST_CASE("ParNew is part of CMS, and otherwise runs as Serial", "[flags]") {
  CHECK(flags_of("-XX:+UseParNewGC -XX:+UseConcMarkSweepGC").unmodelled.empty());
  CHECK(flags_of("-XX:+UseParNewGC").collector() == CollectorKind::serial);
  CHECK(flags_of("-XX:+UseParNewGC").unmodelled.size() == 1);
}

TEST_CASE("a value keeps its spaces when the shell has taken its quotes", "[flags]") {
  const std::vector<std::string> words{"-XX:OnOutOfMemoryError=kill -9 %p", "-Dname=my app", "@my app/flags", "-Xmx1g"};
  CHECK(split_jvm_flags(words) == words);
  CHECK(flags_of("-Dname=app -Xmx1g").max_heap == kGiB);
}

TEST_CASE("a flag that the JVM would refuse is refused by name", "[flags]") {
  const auto [text, named] = GENERATE(table<std::string, std::string>({
      {"-Xmx1.5g", "-Xmx1.5g"},
      {"-Xmx512mb", "-Xmx512mb"},
      {"-Xmx", "-Xmx"},
      {"Xmx1g", "Xmx1g"},
      {"-Xss100k", "228k"},
      {"-Xss227k", "228k"},
      {"-Xms512 -Xmx20m", "at least 1m"},
      {"-XX:InitialHeapSize=1023k", "at least 1m"},
      {"-XX:+UseSerialGC -Xmn512", "-Xmn"},
      {"-XX:MaxTenuringThreshold=16", "JDK 8"},
      {"-XX:MinHeapFreeRatio=100 -XX:MaxHeapFreeRatio=100", "MinHeapFreeRatio"},
      {"java Main -Xmx1g", "move it ahead"},
      {"-XX:SurvivorRatio=0", "SurvivorRatio=0"},
      {"-XX:MaxTenuringThreshold=99", "MaxTenuringThreshold"},
      {"-XX:UseSerialGC", "-XX:+Name"},
      {"-XX:+UseSerialGC -XX:+UseParallelGC", "Serial"},
      {"-Xms2g -Xmx1g", "-Xms"},
      {"-jar app.jar -Xmx1g", "move it ahead"},
      {"-XX:+UseG1GC", "G1"},
      {"-XX:MaxMetaspaceSize=8m", "MaxMetaspaceSize"},
  }));
  CHECK_THROWS_AS(run_script("gc", text), InputError);
  CHECK_THROWS_WITH(run_script("gc", text), Catch::Contains(named));
}

TEST_CASE("without -Xmx the heap follows the machine's memory", "[flags]") {
  CHECK(heap_sizes(flags_of(""), 4 * kGiB).maximum.heap() == kGiB);
  CHECK(heap_sizes(flags_of(""), 4 * kGiB).initial.heap() == 64 * kMiB);
  CHECK(heap_sizes(flags_of(""), 128 * kMiB).maximum.heap() == 64 * kMiB);
  CHECK(heap_sizes(flags_of("-XX:MaxRAMPercentage=75.0"), 4 * kGiB).maximum.heap() == 3 * kGiB);
}

TEST_CASE("compressed pointers end at 32 GiB", "[flags]") {
  CHECK(heap_sizes(flags_of("-Xmx32766m"), kGiB).compressed_oops);
  CHECK_FALSE(heap_sizes(flags_of("-Xmx32g"), kGiB).compressed_oops);
  const std::string collector = GENERATE(from_range(kCollectorFlags));
  CHECK(run_script("pool p 1\nnew 1k into p\ngc", collector + " -Xms64m -Xmx32760m").at_end.old == kKiB + 16);
}

}  // namespace nmt::heap
