#include "heap/fit/footprint.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

namespace nmt::heap::fit {
namespace {

// A collector's own memory: the most that JDK 8, 17, 21 or 25 commits, rounded up.
struct CollectorCost {
  double heap_share;  // card tables, mark bitmaps, remembered sets
  std::size_t fixed;  // mark stacks
  std::size_t per_worker;
  double threads_per_worker;
};

CollectorCost cost_of(CollectorKind collector) {
  switch (collector) {
    case CollectorKind::serial: return {0.004, kMiB, 0, 0};
    case CollectorKind::parallel:
    case CollectorKind::parallel_old: return {0.039, 4 * kMiB, 3400 * kKiB, 1};
    case CollectorKind::cms: return {0.02, 35 * kMiB, 2300 * kKiB, 1.25};
    // An idle heap takes 4.3%. The rest is for remembered sets, which grow with the references between regions.
    case CollectorKind::g1: return {0.06, 34 * kMiB, 2200 * kKiB, 2.25};
    case CollectorKind::z: return {0.035, 66 * kMiB, 64 * kKiB, 2};
    case CollectorKind::shenandoah: return {0.035, kMiB, 768 * kKiB, 2};
  }
  std::unreachable();
}

std::size_t times(std::size_t amount, double factor) {
  return static_cast<std::size_t>(static_cast<double>(amount) * factor);
}

// The flags, with what a current JVM decides for itself in this container.
JvmFlags as_deployed(JvmFlags flags, const Deployment& deployment) {
  constexpr std::size_t kServerClassMemory = 1792 * kMiB;
  if (!flags.processors) flags.processors = deployment.cpus.value_or(kAssumedCpus);
  const std::size_t memory = flags.container_support ? deployment.container : machine_memory();
  if (!flags.named_collector) {
    flags.named_collector =
        *flags.processors > 1 && memory >= kServerClassMemory ? CollectorKind::g1 : CollectorKind::serial;
  }
  // Since JDK 13 a percentage is taken at its word, even if that costs compressed pointers.
  if (flags.max_ram_percentage != JvmFlags{}.max_ram_percentage) {
    flags.max_ram = flags.max_ram.value_or(memory);
    flags.compressed_oops = false;
  }
  return flags;
}

class Estimator {
 public:
  Estimator(const JvmFlags& flags, const Deployment& deployment)
      : flags_(as_deployed(flags, deployment)),
        deployment_(deployment),
        cpus_(flags_.processors.value()),
        sizes_(heap_sizes(flags_, flags_.container_support ? deployment.container : machine_memory())),
        cost_(cost_of(flags_.collector())) {}

  Footprint estimate() const {
    return {.collector = flags_.collector(),
            .cpus = cpus_,
            .thread_stack = flags_.thread_stack(),
            .touched_heap = flags_.always_pre_touch ? sizes_.initial.heap() : 0,
            .parts = {heap(), direct(), metaspace(), code(), stacks(), collector(), internal(), app()}};
  }

 private:
  std::optional<std::size_t> need(Category category) const {
    const auto found = deployment_.needs.find(category);
    return found != deployment_.needs.end() ? std::optional{found->second} : std::nullopt;
  }

  Part limited(Category category, std::size_t limit, bool by_flag, std::size_t usual, std::string source) const {
    const Basis basis = by_flag ? Basis::flag : Basis::jvm_default;
    return {category, limit, std::min(need(category).value_or(usual), limit), basis, std::move(source), limit};
  }

  Part estimated(Category category, std::size_t bytes, std::string source) const {
    const std::size_t given = need(category).value_or(0);
    if (given > bytes) return {category, given, given, Basis::given, "as given"};
    return {category, bytes, bytes, Basis::estimate, std::move(source)};
  }

  std::string heap_source(bool by_flag) const {
    if (flags_.max_heap) return "-Xmx";
    const std::size_t memory = flags_.container_support ? deployment_.container : machine_memory();
    JvmFlags unraised = flags_;
    unraised.initial_heap = unraised.initial_young = std::nullopt;
    if (const std::size_t size = sizes_.maximum.heap(); heap_sizes(unraised, memory).maximum.heap() < size) {
      return flags_.initial_heap.value_or(0) + 2 * kMiB > size ? "no -Xmx: raised to -Xms"
                                                               : "no -Xmx: raised to hold -Xmn";
    }
    const std::string_view whole = flags_.max_ram.value_or(memory) != memory ? "-XX:MaxRAM"
                                   : flags_.container_support                ? "the container"
                                                                             : "this machine";
    return by_flag ? fmt::format("-XX:MaxRAMPercentage of {}", whole)
                   : fmt::format("no -Xmx: the JVM's default share of {}", whole);
  }

  Part heap() const {
    const std::size_t size = sizes_.maximum.heap();
    const bool by_flag = flags_.max_heap || flags_.max_ram_percentage != JvmFlags{}.max_ram_percentage;
    Part part = limited(Category::heap, size, by_flag, 0, heap_source(by_flag));
    part.usual = 0;  // it is the first to grow, whatever the program needs
    return part;
  }

  Part direct() const {
    const bool has_survivors = flags_.collector() < CollectorKind::g1;
    const bool by_flag = flags_.max_direct_memory.has_value();
    const std::size_t limit = by_flag || has_survivors ? sizes_.direct_limit : sizes_.maximum.heap();
    std::string source = by_flag ? "-XX:MaxDirectMemorySize" : "no -XX:MaxDirectMemorySize: about the heap's size";
    if (flags_.netty_direct_memory != 0) source += ", and Netty's own limit";
    Part part = limited(Category::direct, limit + flags_.netty_direct_memory, by_flag, 0, std::move(source));
    part.worst = std::max(part.worst, need(Category::direct).value_or(0));  // Unsafe passes any limit
    return part;
  }

  Part metaspace() const {
    constexpr std::size_t kUsual = kAssumedMetaspace / 2;
    if (flags_.max_metaspace) {
      return limited(Category::metaspace, *flags_.max_metaspace, true, kUsual, "-XX:MaxMetaspaceSize");
    }
    if (const auto given = need(Category::metaspace))
      return {Category::metaspace, *given, *given, Basis::given, "no limit: as given"};
    return {Category::metaspace, kAssumedMetaspace, kUsual, Basis::assumed, "no limit: assumed"};
  }

  Part code() const {
    const bool both_compilers = flags_.tiered_compilation && flags_.highest_tier > 1;
    const std::size_t limit = flags_.code_cache.value_or(both_compilers ? 240 * kMiB : 48 * kMiB);
    return limited(Category::code, limit, flags_.code_cache.has_value(), 32 * kMiB,
                   flags_.code_cache ? "-XX:ReservedCodeCacheSize" : "no -XX:ReservedCodeCacheSize: the default");
  }

  std::size_t program_threads() const { return deployment_.threads.value_or(kAssumedThreads); }

  std::size_t vm_threads() const {
    constexpr std::size_t kServices = 16;
    constexpr std::size_t kMostCompilers = 18;
    return kServices + std::min(cpus_, kMostCompilers) + times(flags_.worker_threads(), cost_.threads_per_worker);
  }

  // -Xss is for the program's threads only.
  Part stacks() const {
    constexpr std::size_t kIdleStack = 112 * kKiB;
    const std::size_t worst = program_threads() * flags_.thread_stack() + vm_threads() * kMiB;
    return {Category::thread, worst, (program_threads() + vm_threads()) * kIdleStack,
            deployment_.threads ? Basis::given : Basis::assumed,
            fmt::format("{} threads{} of {}, and {} of the JVM's", program_threads(),
                        deployment_.threads ? "" : " (assumed)", readable(flags_.thread_stack()), vm_threads())};
  }

  Part collector() const {
    const std::size_t bytes =
        times(sizes_.maximum.heap(), cost_.heap_share) + cost_.fixed + flags_.worker_threads() * cost_.per_worker;
    return estimated(Category::gc, bytes,
                     fmt::format("estimate: {} on {} CPUs", collector_name(flags_.collector()), cpus_));
  }

  Part internal() const {
    // The JVM's own code, the shared class archive, and the compilers' arenas at their largest.
    constexpr std::size_t kBase = 56 * kMiB;
    constexpr std::size_t kPerThread = 16 * kKiB;
    const std::size_t symbols = metaspace().worst / 5;
    return estimated(Category::internal, kBase + symbols + (program_threads() + vm_threads()) * kPerThread,
                     "estimate: the JVM's code, symbols and compilers");
  }

  Part app() const {
    if (const auto given = need(Category::app))
      return {Category::app, *given, *given, Basis::given, "no limit: as given"};
    return {Category::app, 0, 0, Basis::assumed, "no limit: zlib and JNI libraries, not known"};
  }

  JvmFlags flags_;
  const Deployment& deployment_;
  std::size_t cpus_;
  HeapSizes sizes_;
  CollectorCost cost_;
};

}  // namespace

const Part& Footprint::part(Category category) const { return *std::ranges::find(parts, category, &Part::category); }

std::size_t Footprint::worst() const {
  return std::ranges::fold_left(parts | std::views::transform(&Part::worst), 0UZ, std::plus{});
}

Footprint footprint_of(const JvmFlags& flags, const Deployment& deployment) {
  return Estimator{flags, deployment}.estimate();
}

std::string_view name_of(Basis basis) {
  constexpr auto kNames = std::to_array<std::string_view>({"flag", "default", "estimate", "given", "assumed"});
  return kNames.at(std::to_underlying(basis));
}

}  // namespace nmt::heap::fit
