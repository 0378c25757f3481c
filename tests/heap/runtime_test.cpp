#include <catch2/catch.hpp>

#include "heap/simulation.h"
#include "track/embedded.h"

namespace nmt::heap {
namespace {

const std::string kSerial = "-XX:+UseSerialGC -Xms20m -Xmx20m -Xmn10m ";

std::string forever(const std::string& body) { return "class Node ref\nlist kept\nrepeat 1g\n" + body + "\nend"; }

class ScopedCeiling {
 public:
  ScopedCeiling(record::Category category, std::size_t size) : category_(category) {
    track::start_embedded("");
    track::set_ceiling(category, record::Ceiling::of(size, record::Action::fail), true);
  }
  ~ScopedCeiling() { track::set_ceiling(category_, {}); }

 private:
  record::Category category_;
};

}  // namespace

TEST_CASE("every failure has its real name", "[failure]") {
  const auto [body, flags, error] = GENERATE(table<std::string, std::string, std::string>({
      {"new 1k into kept", kSerial, "Java heap space"},
      {"chain 100 Node into kept\nnew 1k", "-XX:+UseParallelGC -Xmx8m", "GC overhead limit exceeded"},
      {"chain 100 Node into kept\nnew 1k", "-XX:+UseParallelGC -Xmx8m -XX:-UseGCOverheadLimit", "Java heap space"},
      {"loader 1 into kept", kSerial + "-XX:MaxMetaspaceSize=20m", "Metaspace"},
      {"loader 1 into kept", kSerial + "-XX:CompressedClassSpaceSize=2m", "Compressed class space"},
      {"direct 1m into kept", kSerial, "Direct buffer memory"},
  }));
  const RunResult result = run_script(forever(body), flags);
  CHECK(java_error(result.outcome) == "java.lang.OutOfMemoryError: " + error);
  CHECK_FALSE(result.explanation.empty());
}

TEST_CASE("the textbook list fails where it does in HotSpot", "[failure]") {
  const RunResult result =
      run_script("class Empty\nlist all\nrepeat 1m\nobject Empty into all\nend", kSerial, {.resident = 280 * kKiB});
  CHECK(result.outcome == Outcome::heap_space);
  CHECK(result.steps == 810325);
  CHECK(result.failed_line == 4);
}

TEST_CASE("a stack overflows at the depth at which HotSpot's interpreter does", "[failure]") {
  const auto [size, depth] = GENERATE(table<std::string, int>({{"256k", 1975}, {"1m", 11805}, {"2m", 24912}}));
  const auto outcome_at = [&, flags = kSerial + "-Xss" + size](int calls) {
    return run_script("recurse " + std::to_string(calls), flags).outcome;
  };
  CHECK(outcome_at(depth - 10) == Outcome::completed);
  CHECK(outcome_at(depth + 10) == Outcome::stack_overflow);
}

TEST_CASE("interning and classes fill PermGen, but interning never fills metaspace", "[failure]") {
  const std::string flags = "-XX:+UseSerialGC -Xmx40m -XX:MaxPermSize=4m -XX:MaxMetaspaceSize=10m";
  CHECK(run_script(forever("intern into kept"), flags, {.perm_gen = true}).outcome == Outcome::perm_gen);
  CHECK(run_script(forever("loader 1 into kept"), flags, {.perm_gen = true}).outcome == Outcome::perm_gen);
  CHECK(run_script("repeat 200000\nintern\nend\nrepeat 9000\nloader 1\nend", flags, {.perm_gen = true}).outcome ==
        Outcome::completed);
  const RunResult result = run_script(forever("intern into kept"), flags);
  CHECK(result.outcome == Outcome::heap_space);
  CHECK(result.at_end.metaspace < 10 * kKiB);
}

TEST_CASE("threads end at the system's limit or at a ceiling on their stacks", "[failure]") {
  CHECK(run_script(forever("thread"), kSerial, {.max_threads = 50}).steps == 49);
  CHECK(run_script("repeat 200\nthread\njoin 1\nend", kSerial, {.max_threads = 50}).outcome == Outcome::completed);
  const ScopedCeiling ceiling{record::Category::thread, 10 * kMiB};
  const RunResult result = run_script(forever("thread"), kSerial + "-Xss512k");
  CHECK(result.outcome == Outcome::native_thread);
  CHECK(result.steps == 19);
}

TEST_CASE("a ceiling on the heap stops its growth", "[failure]") {
  const std::string collector = GENERATE(from_range(kCollectorFlags));
  const ScopedCeiling ceiling{record::Category::heap, 24 * kMiB};
  const RunResult result =
      run_script(forever("new 4k into kept"), collector + " -Xms8m -Xmx256m -XX:-UseGCOverheadLimit");
  CHECK(result.outcome == Outcome::heap_space);
  CHECK(result.at_end.heap() > 16 * kMiB);
  CHECK(result.at_end.heap() <= 24 * kMiB);
}

TEST_CASE("Unsafe passes MaxDirectMemorySize, but not a ceiling", "[direct]") {
  const std::string flags = kSerial + "-XX:MaxDirectMemorySize=10m";
  CHECK(run_script("repeat 50\nunsafe 1m\nend\nfree 20\ngc\ndirect 10m", flags).at_end.unsafe == 30 * kMiB);
  const ScopedCeiling ceiling{record::Category::direct, 10 * kMiB};
  const RunResult result = run_script(forever("unsafe 1m"), flags);
  CHECK(result.outcome == Outcome::native_memory);
  CHECK(result.steps == 10);
}

TEST_CASE("dead buffers are collected before a ceiling refuses", "[direct]") {
  const std::string flags = kSerial + GENERATE("-XX:+DisableExplicitGC", "-XX:-DisableExplicitGC");
  const ScopedCeiling ceiling{record::Category::direct, 10 * kMiB};
  const RunResult churn = run_script("repeat 100\ndirect 1m\nend\nunsafe 9m", flags);
  CHECK(churn.outcome == Outcome::completed);
  CHECK(churn.count(CollectionKind::full) == 10);
  const RunResult leak = run_script("pool kept 20\nrepeat 20\ndirect 1m into kept\nend", flags);
  CHECK(leak.outcome == Outcome::native_memory);
  CHECK(leak.steps == 10);
}

TEST_CASE("page alignment costs a page a buffer, which the limit does not count", "[direct]") {
  const RunResult result =
      run_script(forever("direct 1k into kept"), kSerial + "-XX:MaxDirectMemorySize=100k -XX:+PageAlignDirectMemory");
  CHECK(result.steps == 100);
  CHECK(result.at_end.direct == 100 * (kKiB + kPage));
}

TEST_CASE("a young collection frees a dead buffer, unless it promotes the Cleaner", "[direct]") {
  const std::string flags = GENERATE(from_range(kCollectorFlags)) + std::string{" -Xms20m -Xmx20m"};
  const std::string script = "direct 1m\nrepeat 1000\nnew 8k\nend\n";
  CHECK(run_script(script, flags).at_end.direct == 0);
  CHECK(run_script(script, flags + " -XX:MaxTenuringThreshold=0").at_end.direct == kMiB);
  CHECK(run_script(script + "gc", flags + " -XX:MaxTenuringThreshold=0").at_end.direct == 0);
}

TEST_CASE("CMS has defaults of its own for the young generation", "[cms]") {
  const auto first = [](const std::string& flags) {
    return run_script("repeat 2000\nnew 8k\nend", "-XX:+UseConcMarkSweepGC -Xms41m -Xmx41m " + flags);
  };
  CHECK(first("").geometry.eden == 10944 * kKiB);
  CHECK(first("").collections.at(0).tenuring_threshold == 6);
  CHECK(first("-XX:SurvivorRatio=8").collections.at(0).tenuring_threshold == 15);
}

TEST_CASE("a class is unloaded once its instances, its loader and its Class object are unreachable", "[metaspace]") {
  const std::string flags = GENERATE(from_range(kCollectorFlags)) +
                            std::string{" -Xmx20m -XX:+ExplicitGCInvokesConcurrent -XX:MaxTenuringThreshold=0"};
  const auto used_after = [&](const std::string& lines) {
    return run_script("pool loaders 1\npool p 1\n" + lines + "\ngc\ngc", flags).at_end.metaspace;
  };
  const std::size_t at_start = used_after("");
  const std::size_t loaded = at_start + 368 + 504 + 2 * 40;
  CHECK(used_after("loader 1 into loaders") == loaded);
  CHECK(used_after("loader 1 into loaders\nclear loaders") == at_start);
  for (const std::string keeper : {"instance", "mirror"}) {
    const std::string kept = "loader 1 into loaders\n" + keeper + " loaders into p\nclear loaders";
    CHECK(used_after(kept) == loaded);
    CHECK(used_after(kept + "\ngc\nclear p") == at_start);
  }
}

TEST_CASE("reflection inflates on the 16th call, into a loader that is held softly", "[metaspace]") {
  const auto used_after = [](const std::string& script, const std::string& flags = "") {
    return run_script(script, kSerial + flags).at_end.metaspace;
  };
  const std::size_t at_start = used_after("");
  const std::string inflate = "repeat 16\nreflect 1\nend\n";
  CHECK(used_after("repeat 15\nreflect 1\nreflect 2\nend") == at_start);
  CHECK(used_after(inflate + "sleep 1000\ngc\ngc") == at_start + 3816);
  CHECK(used_after(inflate + "sleep 1000\ngc", "-XX:SoftRefLRUPolicyMSPerMB=0") == at_start);
  CHECK(used_after(inflate + "sleep 60000\ngc") == at_start);

  const RunResult many = run_script("repeat 200000\nreflect 1..8000\nend", kSerial + "-XX:MaxMetaspaceSize=16m");
  CHECK(many.outcome == Outcome::completed);
  CHECK(std::ranges::count(many.collections, Cause::last_ditch, &Collection::cause) > 0);
}

TEST_CASE("what dies during a CMS cycle floats until the next", "[cms]") {
  const std::string flags = "-XX:+UseConcMarkSweepGC -Xms20m -Xmx20m -Xmn10m -XX:CMSInitiatingOccupancyFraction=10";
  const std::string dies_in_cycle = "pool p 1\nnew 4m into p\ngc\nclear p\nsleep 10\n";
  CHECK(run_script(dies_in_cycle, flags).at_end.old == 4 * kMiB + 16);
  CHECK(run_script(dies_in_cycle + "sleep 2000", flags).at_end.old == 0);
}

TEST_CASE("a run is the same with any number of workers, and through handles", "[parallel]") {
  const std::string script =
      "class Node ref ref\npool a 900\npool b 3000\nrepeat 30000\ntree 1..5 Node into a\n"
      "new 100..4k into b\nlink a to b\nend";
  const auto history = [&](const std::string& threads, bool handles) {
    std::vector<std::size_t> sizes;
    const std::string flags = "-XX:+UseParallelOldGC -Xms24m -Xmx24m -XX:ParallelGCThreads=" + threads;
    for (const Collection& collection : run_script(script, flags, {.handles = handles}).collections) {
      sizes.insert(sizes.end(), {collection.step, collection.after.young(), collection.after.old});
    }
    return sizes;
  };
  const std::vector<std::size_t> alone = history("1", false);
  CHECK(alone.size() > 30);
  CHECK(history("4", false) == alone);
  CHECK(history("2", true) == alone);
}

TEST_CASE("a run gives back all of its memory", "[track]") {
  const RunResult result = run_script(
      forever("loader 2 into kept\ndirect 1k into kept\nunsafe 1k\nintern\nreflect 1\nnew 4k into kept"), kSerial);
  CHECK(result.outcome == Outcome::heap_space);
  using enum record::Category;
  for (const record::Category category : {record::Category::heap, metaspace, direct, thread, gc})
    CHECK(track::held_bytes(category) == 0);
}

}  // namespace nmt::heap
