#include "heap/flags/jvm_flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <thread>
#include <utility>

#include "base/sizes.h"
#include "heap/input_error.h"

namespace nmt::heap {
namespace {

// A flag's value: what follows `=` or `-Xmx`, or the `+` or `-` of a switch.
using Value = std::string_view;

constexpr std::size_t kLargestValue = std::size_t{1} << 46;

bool switch_of(Value value) {
  if (value == "+" || value == "true") return true;
  if (value == "-" || value == "false") return false;
  throw InputError("it is a switch, written -XX:+Name or -XX:-Name");
}

// The JVM takes digits and at most one letter: neither 1.5g nor 512mb.
std::size_t number_of(Value value, std::size_t least = 0, std::size_t most = kLargestValue) {
  const auto number = parse_size(value);
  if (!number || value.find_first_of(".bB") != Value::npos) {
    throw InputError("the JVM takes a whole number here, with k, m, g or t for a size");
  }
  if (*number < least || *number > most) throw InputError(fmt::format("it must be from {} to {}", least, most));
  return *number;
}

template <auto Field>
void set_switch(JvmFlags& flags, Value value) {
  flags.*Field = switch_of(value);
}

template <auto Field, std::size_t Least = 0, std::size_t Most = kLargestValue>
void set_number(JvmFlags& flags, Value value) {
  flags.*Field = number_of(value, Least, Most);
}

// Zero asks for the default.
template <auto Field>
void set_unless_zero(JvmFlags& flags, Value value) {
  const std::size_t number = number_of(value);
  flags.*Field = number == 0 ? JvmFlags{}.*Field : number;
}

void set_initial_heap(JvmFlags& flags, Value value) {
  set_unless_zero<&JvmFlags::initial_heap>(flags, value);
  if (flags.initial_heap.value_or(kMiB) < kMiB) throw InputError("the JVM needs an initial heap of at least 1m");
}

// Zero and less ask for the machine's.
void set_processors(JvmFlags& flags, Value value) {
  set_unless_zero<&JvmFlags::processors>(flags, value.starts_with('-') ? "0" : value);
}

// The JVM prints its lack of a limit as a number near 2^64, and takes that back.
void set_max_metaspace(JvmFlags& flags, Value value) {
  const bool is_unlimited = value.size() == 20 && value.starts_with("1844674407");
  flags.max_metaspace = is_unlimited ? std::nullopt : std::optional{number_of(value, 256 * kKiB)};
}

template <auto Field>
void set_percentage(JvmFlags& flags, Value value) {
  double& share = flags.*Field;
  const auto [end, error] = std::from_chars(value.begin(), value.end(), share);
  if (error != std::errc{} || end != value.end() || std::isnan(share) || share < 0 || share > 100) {
    throw InputError("it must be a number from 0 to 100");
  }
}

template <auto Field>
void set_fraction(JvmFlags& flags, Value value) {
  flags.*Field = 100.0 / static_cast<double>(number_of(value, 1));
}

template <CollectorKind Kind>
void choose(JvmFlags& flags, Value value) {
  if (!switch_of(value)) {
    if (flags.named_collector == Kind) flags.named_collector.reset();
    return;
  }
  if (const CollectorKind chosen = flags.named_collector.value_or(Kind); chosen != Kind) {
    throw InputError(fmt::format("another flag has chosen the {} collector", collector_name(chosen)));
  }
  flags.named_collector = Kind;
}

void set_parallel_old(JvmFlags& flags, Value value) {
  flags.parallel_old = switch_of(value);
  if (*flags.parallel_old) choose<CollectorKind::parallel>(flags, value);
}

void set_young(JvmFlags& flags, Value value) { flags.initial_young = flags.max_young = number_of(value, 1); }

void set_stack(JvmFlags& flags, std::size_t size) {
  constexpr std::size_t kSmallestStack = 136 * kKiB;
  if (size != 0 && size < kSmallestStack) throw InputError("the JVM needs a stack of at least 136k, and JDK 8 of 228k");
  flags.asked_stack = size == 0 ? std::nullopt : std::optional{size};
}

void set_cms_occupancy(JvmFlags& flags, Value value) {
  flags.cms_initiating_occupancy = value.starts_with('-') ? std::nullopt : std::optional{number_of(value, 0, 100)};
}

void set_no_inflation(JvmFlags& flags, Value value) {
  if (switch_of(value)) flags.inflation_threshold = 0;
}

// For flags that ask for what the simulation always does.
void always_so(JvmFlags& /*flags*/, Value /*value*/) {}

struct Flag {
  std::string_view name;
  void (*apply)(JvmFlags&, Value);
};

// The bounds are the widest of JDK 8 to 25. The simulation checks JDK 8's.
constexpr auto kFlags = std::to_array<Flag>({
    {"UseSerialGC", choose<CollectorKind::serial>},
    {"UseParallelGC", choose<CollectorKind::parallel>},
    {"UseParallelOldGC", set_parallel_old},
    {"UseConcMarkSweepGC", choose<CollectorKind::cms>},
    {"UseG1GC", choose<CollectorKind::g1>},
    {"UseZGC", choose<CollectorKind::z>},
    {"UseShenandoahGC", choose<CollectorKind::shenandoah>},
    {"UseAdaptiveSizePolicy", set_switch<&JvmFlags::adaptive_size_policy>},
    {"UseGCOverheadLimit", set_switch<&JvmFlags::gc_overhead_limit>},
    {"ParallelGCThreads", set_unless_zero<&JvmFlags::gc_threads>},
    {"ActiveProcessorCount", set_processors},
    {"MaxRAM", set_number<&JvmFlags::max_ram, 1>},
    {"MaxRAMPercentage", set_percentage<&JvmFlags::max_ram_percentage>},
    {"MinRAMPercentage", set_percentage<&JvmFlags::min_ram_percentage>},
    {"InitialRAMPercentage", set_percentage<&JvmFlags::initial_ram_percentage>},
    {"MaxRAMFraction", set_fraction<&JvmFlags::max_ram_percentage>},
    {"MinRAMFraction", set_fraction<&JvmFlags::min_ram_percentage>},
    {"InitialRAMFraction", set_fraction<&JvmFlags::initial_ram_percentage>},
    {"-Xms", set_initial_heap},
    {"InitialHeapSize", set_initial_heap},
    {"-Xmx", set_number<&JvmFlags::max_heap, 2 * kMiB>},
    {"MaxHeapSize", set_number<&JvmFlags::max_heap, 2 * kMiB>},
    {"-Xmn", set_young},
    {"NewSize", set_number<&JvmFlags::initial_young>},
    {"MaxNewSize", set_number<&JvmFlags::max_young>},
    {"NewRatio", set_number<&JvmFlags::new_ratio, 1>},
    {"SurvivorRatio", set_number<&JvmFlags::survivor_ratio, 1>},
    {"InitialSurvivorRatio", set_number<&JvmFlags::initial_survivor_ratio>},
    {"MinHeapFreeRatio", set_number<&JvmFlags::min_heap_free_ratio, 0, 100>},
    {"MaxHeapFreeRatio", set_number<&JvmFlags::max_heap_free_ratio, 0, 100>},
    {"UseTLAB", set_switch<&JvmFlags::tlabs>},
    {"UseCompressedOops", set_switch<&JvmFlags::compressed_oops>},
    {"UseCompressedClassPointers", set_switch<&JvmFlags::compressed_class_pointers>},
    {"PretenureSizeThreshold", set_number<&JvmFlags::pretenure_threshold>},
    {"MaxTenuringThreshold", set_number<&JvmFlags::max_tenuring_threshold, 0, 16>},
    {"InitialTenuringThreshold", set_number<&JvmFlags::initial_tenuring_threshold, 0, 16>},
    {"TargetSurvivorRatio", set_number<&JvmFlags::target_survivor_ratio, 0, 100>},
    {"ScavengeBeforeFullGC", set_switch<&JvmFlags::scavenge_before_full>},
    {"SoftRefLRUPolicyMSPerMB", set_number<&JvmFlags::soft_reference_ms_per_mib, 0, kGiB>},
    {"CMSInitiatingOccupancyFraction", set_cms_occupancy},
    {"UseCMSInitiatingOccupancyOnly", set_switch<&JvmFlags::cms_occupancy_only>},
    {"CMSClassUnloadingEnabled", set_switch<&JvmFlags::cms_class_unloading>},
    {"DisableExplicitGC", set_switch<&JvmFlags::disable_explicit_gc>},
    {"ExplicitGCInvokesConcurrent", set_switch<&JvmFlags::explicit_gc_concurrent>},
    {"MetaspaceSize", set_number<&JvmFlags::metaspace_threshold>},
    {"MaxMetaspaceSize", set_max_metaspace},
    {"CompressedClassSpaceSize", set_number<&JvmFlags::class_space, kMiB, 4 * kGiB>},
    {"PermSize", set_number<&JvmFlags::perm_size>},
    {"MaxPermSize", set_number<&JvmFlags::max_perm_size, kMiB>},
    {"-Dsun.reflect.inflationThreshold=", set_number<&JvmFlags::inflation_threshold>},
    {"-Dsun.reflect.noInflation=", set_no_inflation},
    {"MaxDirectMemorySize", set_number<&JvmFlags::max_direct_memory>},
    {"PageAlignDirectMemory", set_switch<&JvmFlags::page_align_direct_memory>},
    {"-Dsun.nio.PageAlignDirectMemory=", set_switch<&JvmFlags::page_align_direct_memory>},
    {"-Xss", [](JvmFlags& flags, Value value) { set_stack(flags, number_of(value, 0, kGiB)); }},
    {"ThreadStackSize", [](JvmFlags& flags, Value value) { set_stack(flags, number_of(value, 0, kMiB) * kKiB); }},
    {"HeapDumpOnOutOfMemoryError", set_switch<&JvmFlags::heap_dump_on_out_of_memory>},
    {"HeapDumpPath", [](JvmFlags& flags, Value value) { flags.heap_dump_path = value; }},
    {"PrintTenuringDistribution", set_switch<&JvmFlags::print_tenuring_distribution>},
    {"PrintGC", always_so},
    {"PrintGCDetails", always_so},
    {"PrintGCTimeStamps", always_so},
    {"-verbose:gc", always_so},
    {"-server", always_so},
});

// Zero and less keep Netty under the JVM's own limit.
void set_netty_limit(JvmFlags& flags, Value value) {
  flags.netty_direct_memory = value.starts_with('-') ? 0 : number_of(value);
}

constexpr auto kFootprintFlags = std::to_array<Flag>({
    {"ReservedCodeCacheSize", set_number<&JvmFlags::code_cache, kMiB, 2 * kGiB>},
    {"-Xmaxjitcodesize", set_number<&JvmFlags::code_cache, kMiB, 2 * kGiB>},
    {"TieredCompilation", set_switch<&JvmFlags::tiered_compilation>},
    {"TieredStopAtLevel", set_number<&JvmFlags::highest_tier, 0, 4>},
    {"AlwaysPreTouch", set_switch<&JvmFlags::always_pre_touch>},
    {"UseContainerSupport", set_switch<&JvmFlags::container_support>},
    {"-Dio.netty.maxDirectMemory=", set_netty_limit},
});

// The value that `word` gives to `flag`, if it names that flag.
std::optional<Value> value_for(const Flag& flag, std::string_view word) {
  if (flag.name.starts_with('-')) {
    return word.starts_with(flag.name) ? std::optional{word.substr(flag.name.size())} : std::nullopt;
  }
  constexpr std::string_view kPrefix = "-XX:";
  if (!word.starts_with(kPrefix)) return std::nullopt;
  word.remove_prefix(kPrefix.size());
  const bool is_switch = word.starts_with('+') || word.starts_with('-');
  const std::size_t equals = std::min(word.find('='), word.size());
  if (word.substr(0, equals).substr(is_switch ? 1 : 0) != flag.name) return std::nullopt;
  return is_switch ? word.substr(0, 1) : word.substr(std::min(equals + 1, word.size()));
}

bool apply_from(std::span<const Flag> table, JvmFlags& flags, const std::string& word) {
  for (const Flag& flag : table) {
    const auto value = value_for(flag, word);
    if (!value) continue;
    try {
      flag.apply(flags, *value);
      return true;
    } catch (const InputError& error) {
      throw InputError(fmt::format("bad flag {}: {}", word, error.what()));
    }
  }
  return false;
}

void apply_flag(JvmFlags& flags, const std::string& word) {
  if (apply_from(kFlags, flags, word)) return;
  flags.unmodelled.push_back(word);
  if (!apply_from(kFootprintFlags, flags, word)) flags.unknown.push_back(word);
}

}  // namespace

std::string_view collector_name(CollectorKind collector) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"Serial", "Parallel", "Parallel Old", "CMS", "G1", "Z", "Shenandoah"});
  return kNames.at(std::to_underlying(collector));
}

CollectorKind JvmFlags::collector() const {
  const CollectorKind named = named_collector.value_or(CollectorKind::parallel);
  return named == CollectorKind::parallel && parallel_old.value_or(true) ? CollectorKind::parallel_old : named;
}

bool JvmFlags::is_parallel() const {
  return named_collector.value_or(CollectorKind::parallel) == CollectorKind::parallel;
}

std::size_t JvmFlags::thread_stack() const { return round_up(asked_stack.value_or(kMiB), kPage); }

std::size_t JvmFlags::worker_threads() const {
  const std::size_t cores = processors.value_or(std::max(1U, std::thread::hardware_concurrency()));
  return gc_threads.value_or(cores <= 8 ? cores : 8 + (cores - 8) * 5 / 8);
}

JvmFlags parse_jvm_flags(std::span<const std::string> words) {
  JvmFlags flags;
  for (const std::string& word : words) apply_flag(flags, word);
  // ParNew is part of CMS. On its own it pairs with Serial's old generation, and Serial is the nearest model.
  constexpr std::string_view kParNew = "-XX:+UseParNewGC";
  if (flags.collector() == CollectorKind::cms) std::erase(flags.unmodelled, kParNew);
  if (!flags.named_collector && std::ranges::contains(words, kParNew)) flags.named_collector = CollectorKind::serial;
  if (flags.min_heap_free_ratio > flags.max_heap_free_ratio) {
    throw InputError("bad flags: MinHeapFreeRatio is larger than MaxHeapFreeRatio");
  }
  if (flags.initial_heap && flags.max_heap && *flags.initial_heap > *flags.max_heap) {
    throw InputError("bad flags: the initial heap (-Xms) is larger than the maximum heap (-Xmx)");
  }
  return flags;
}

}  // namespace nmt::heap
