#include <catch2/catch.hpp>

#include "heap/simulation.h"

namespace nmt::heap {
namespace {

std::size_t live_bytes_after(const std::string& script, const std::string& flags = "") {
  // The third collection after start-up leaves no holes.
  return run_script(script + "\ngc\ngc\ngc", "-XX:+UseSerialGC -Xmx32m " + flags).at_end.heap();
}

}  // namespace

TEST_CASE("a mistake in a script is reported with its line", "[script]") {
  const auto [script, message] = GENERATE(table<std::string, std::string>({
      {"gc\nnwe 1k", "script:2: `nwe` is not a statement"},
      {"\n\r\n# note\nnew 1k into cache", "script:4: no pool `cache`"},
      {"new", "script:1: write `new SIZE [into POOL]`"},
      {"pool p 1\nnew 1k onto p", "script:2: write `new SIZE [into POOL]`"},
      {"new 1x", "script:1: `1x` is not a number"},
      {"new -1", "script:1: `-1` is not a number"},
      {"new 4k..1k", "script:1: the range 4k..1k runs backwards"},
      {"new 2g", "script:1: 2g is too large"},
      {"pool p 0", "script:1: a pool needs at least one slot"},
      {"pool p 1\npool p 2", "script:2: there is a pool `p` already"},
      {"repeat 2\nrepeat 3\ngc\nend", "script:1: this `repeat` has no `end`"},
      {"gc\nend", "script:2: this `end` has no `repeat`"},
      {"class A text", "script:1: `text` is neither"},
      {"class A int\nchain 3 A", "script:2: a chain needs a class with a `ref` field"},
      {"pool p 1\nnew 1 into p\ninstance p", "script:3: the newest entry of the pool is not a loader"},
  }));
  CHECK_THROWS_WITH(run_script(script, "-Xmx20m"), Catch::StartsWith(message));
}

TEST_CASE("a script reads the same however it was saved", "[script]") {
  using namespace std::string_literals;
  const std::string script =
      GENERATE("pool p 2\nnew 1k into p\n"s, "\xef\xbb\xbfpool p 2\r\n\r\n\tnew\t1k into p # kept"s,
               "POOL P 2\rNew 1KB Into p\r"s, "pool p 2\n\xc2\xa0new 1024 into p"s,
               "\xff\xfep\0o\0o\0l\0 \0p\0 \0"
               "2\0\n\0n\0e\0w\0 \0"
               "1\0k\0 \0i\0n\0t\0o\0 \0p\0"s);
  CHECK(live_bytes_after(script) == kKiB + 16);
}

TEST_CASE("loops nest, and cost nothing when they do nothing", "[script]") {
  CHECK(run_script("repeat 3\nrepeat 4\nnew 1\nend\nsleep 1\nend", "-Xmx20m").steps == 15);
  CHECK(run_script("repeat 1t\nrepeat 0\ngc\nend\nend\ngc", "-Xmx20m").steps == 1);
}

TEST_CASE("drop takes a pool's oldest entries", "[script]") {
  const std::string kind = GENERATE("pool p 3", "list p");
  const std::string start = kind + "\nnew 16k into p\ndrop 1 from p\n";
  const std::string fill = start + "new 1k into p\nnew 2k into p\nnew 4k into p\n";
  const std::size_t empty = live_bytes_after(start);
  CHECK(empty < kKiB);
  CHECK(live_bytes_after(fill + "drop 1 from p") == empty + 6 * kKiB + 32);
  CHECK(live_bytes_after(fill + "drop 1 from p\ndrop 1 from p") == empty + 4 * kKiB + 16);
  CHECK(live_bytes_after(fill + "drop 9 from p\nnew 8k into p") == empty + 8 * kKiB + 16);
}

TEST_CASE("a script with no steps does not pass for a success", "[script]") {
  CHECK_THAT(run_script("# nothing", "-XX:+UseSerialGC -Xmx20m").notes.at(0), Catch::Contains("no steps"));
}

TEST_CASE("objects have HotSpot's sizes", "[object]") {
  const auto [fields, compressed, plain] = GENERATE(table<std::string, std::size_t, std::size_t>({
      {"", 16, 16},
      {"int", 16, 24},
      {"long", 24, 24},
      {"ref long", 24, 32},
      {"byte long byte short", 24, 32},
      {"byte ref", 24, 32},
      {"boolean int double ref ref char", 40, 48},
  }));
  const std::string script = "class A " + fields + "\npool p 1\nobject A into p";
  CHECK(live_bytes_after(script) == compressed);
  CHECK(live_bytes_after(script, "-XX:-UseCompressedOops") == plain);
}

TEST_CASE("arrays, graphs, buffers and loaders take what they do in HotSpot", "[object]") {
  const std::string pool = "class Node ref ref int\npool p 1\n";
  CHECK(live_bytes_after(pool + "new 1 into p") == 24);
  CHECK(live_bytes_after(pool + "new 1 into p", "-XX:-UseCompressedClassPointers") == 32);
  CHECK(live_bytes_after(pool + "array 10 into p") == 56);
  CHECK(live_bytes_after(pool + "array 10 into p", "-XX:-UseCompressedOops") == 104);
  CHECK(live_bytes_after(pool + "chain 300000 Node into p") == 300000 * 24);
  CHECK(live_bytes_after(pool + "tree 10 Node into p") == 1023 * 24);
  CHECK(live_bytes_after(pool + "direct 1m into p") == 136);
  CHECK(live_bytes_after(pool + "loader 3 into p") == 536 + 3 * 120);
  CHECK(live_bytes_after(pool + "loader 3 into p", "-XX:-UseCompressedOops") == 848 + 3 * 184);
}

TEST_CASE("each kind of root keeps an object alive", "[script]") {
  CHECK(live_bytes_after("pool p 1 jni\nnew 1000 into p") == 1016);
  CHECK(live_bytes_after("pool p 1 jni\nnew 1000 into p\nclear p") == 0);
  CHECK(live_bytes_after("pool a 1\npool b 1\narray 1 into a\nnew 1000 into b\nlink a to b\nclear b") == 24 + 1016);
  CHECK(live_bytes_after("literal 7\nliteral 7\nintern 8") == 48);
  CHECK(run_script("recurse 40 holding 1m", "-Xmx32m").outcome == Outcome::heap_space);
  CHECK(run_script("repeat 10\nrecurse 10 holding 1m\nend", "-Xmx32m").outcome == Outcome::completed);
}

TEST_CASE("equal strings are interned once", "[script]") {
  CHECK(live_bytes_after("pool p 1000\nrepeat 1000\nintern 1..5 into p\nend") == 5 * 48);
}

}  // namespace nmt::heap
