#include "heap/examples.h"

namespace nmt::heap {
namespace {

constexpr std::string_view kGrowingList = R"(class Item
list items
repeat 1000000
  object Item into items
end
)";

constexpr std::string_view kDeepRecursion = "recurse 10000\n";

constexpr std::string_view kInternedStrings = R"(list strings
repeat 300000
  intern into strings
end
)";

constexpr std::string_view kKeptBuffers = R"(pool buffers 500
repeat 500
  direct 1m into buffers
end
)";

constexpr std::string_view kRawMemory = R"(repeat 500
  unsafe 1m
end
)";

constexpr std::string_view kBurstAfterQuiet = R"(pool stale 110
pool burst 120
repeat 110
  new 64k into stale
end
gc
clear stale    # old is now 70% garbage
repeat 6000    # nothing survives, so the forecast falls to nothing
  new 8k
end
repeat 120
  new 64k into burst
end
repeat 2000
  new 8k
end
)";

constexpr std::string_view kSteadyPromotion = R"(pool sessions 1500
repeat 40000
  new 2k into sessions
  new 1k
end
)";

constexpr std::string_view kSmallThenLargeLoaders = R"(pool few 80
pool small 4000
pool large 100
repeat 80
  loader 1 into few    # one in 50 stays, so no region becomes empty
  repeat 49
    loader 1 into small
  end
end
clear small
gc
repeat 100
  loader 100 into large
end
)";

}  // namespace

std::span<const Example> examples() {
  static const std::vector<Example> all{
      {"heap-overflow",
       "a list that only grows ends in `Java heap space`",
       {{"Empty objects, added to a list", "-XX:+UseSerialGC -Xms20m -Xmx20m -Xmn10m", kGrowingList}},
       "The heap need not be full. What fails is the list's next array, half as large again as the last, which must "
       "fit "
       "in one space while the old array is still alive."},
      {"stack-overflow",
       "deep recursion ends in StackOverflowError",
       {{"10,000 calls on a small stack", "-XX:+UseSerialGC -Xmx20m -Xss256k", kDeepRecursion},
        {"The same on the default stack", "-XX:+UseSerialGC -Xmx20m -Xss1m", kDeepRecursion}},
       "Depth depends on -Xss, not on the heap. About 100 KiB of every stack is never for frames, so four times the "
       "stack gives six times the depth. Every thread pays for a larger -Xss."},
      {"intern",
       "why String.intern() overflows PermGen, and not metaspace",
       {{"JDK 6, with PermGen", "-XX:+UseSerialGC -Xms64m -Xmx64m -XX:PermSize=10m -XX:MaxPermSize=10m",
         kInternedStrings, true},
        {"JDK 8, with as little metaspace", "-XX:+UseSerialGC -Xms64m -Xmx64m -XX:MaxMetaspaceSize=10m",
         kInternedStrings}},
       "JDK 6 copied each interned string into PermGen. Since JDK 7 the table refers to ordinary heap objects, so "
       "interning can fill the heap, but never metaspace."},
      {"direct-overflow",
       "why Unsafe ignores MaxDirectMemorySize",
       {{"Direct buffers", "-XX:+UseSerialGC -Xmx20m -XX:MaxDirectMemorySize=10m", kKeptBuffers},
        {"Unsafe.allocateMemory", "-XX:+UseSerialGC -Xmx20m -XX:MaxDirectMemorySize=10m", kRawMemory}},
       "The limit is a counter in the Java code of allocateDirect. Unsafe calls malloc without passing it, so only a "
       "ceiling on the allocator stops that: nmt run --max-direct-memory 10m -- java ..."},
      {"promotion-failure",
       "a burst of survivors finds no room in old",
       {{"A burst after a quiet spell", "-XX:+UseSerialGC -Xms20m -Xmx20m -Xmn10m", kBurstAfterQuiet}},
       "A young collection is tried if old has room for what recent ones promoted. A burst breaks that forecast half "
       "way "
       "through, and the program pays for a wasted young collection and a full one. Leave old room for all of eden."},
      {"concurrent-mode-failure",
       "CMS starts its cycle too late",
       {{"A cycle at 90%",
         "-XX:+UseConcMarkSweepGC -Xms32m -Xmx32m -Xmn10m -XX:+UseCMSInitiatingOccupancyOnly "
         "-XX:CMSInitiatingOccupancyFraction=90",
         kSteadyPromotion},
        {"A cycle at 50%",
         "-XX:+UseConcMarkSweepGC -Xms32m -Xmx32m -Xmn10m -XX:+UseCMSInitiatingOccupancyOnly "
         "-XX:CMSInitiatingOccupancyFraction=50",
         kSteadyPromotion}},
       "Promotion goes on while a cycle runs. If old fills first, the cycle is dropped for a full collection on one "
       "thread. Start cycles early enough to leave room for what is promoted meanwhile."},
      {"metaspace-fragmentation",
       "metaspace runs out while most of it is free",
       {{"Small loaders die, then large ones come",
         "-XX:+UseSerialGC -Xms64m -Xmx64m -XX:MetaspaceSize=32m -XX:MaxMetaspaceSize=32m", kSmallThenLargeLoaders}},
       "In JDK 8 a freed chunk serves only its own size, and only a wholly free region goes back. The small chunks of "
       "unloaded loaders count against the limit, and are no use to loaders that need medium ones."},
  };
  return all;
}

}  // namespace nmt::heap
