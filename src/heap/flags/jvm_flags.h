// The JVM flags that decide memory, read as people paste them. Defaults are those of 64-bit HotSpot 8.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "heap/units.h"

namespace nmt::heap {

// The last three are recognised, but not simulated.
enum class CollectorKind { serial, parallel, parallel_old, cms, g1, z, shenandoah };

std::string_view collector_name(CollectorKind collector);

// An optional field is empty when its default depends on other flags or on the machine.
struct JvmFlags {
  std::optional<CollectorKind> named_collector;
  std::optional<bool> parallel_old;
  bool adaptive_size_policy = true;
  bool gc_overhead_limit = true;
  std::optional<std::size_t> gc_threads;
  std::optional<std::size_t> processors;

  std::optional<std::size_t> max_ram;
  double max_ram_percentage = 25;
  double min_ram_percentage = 50;
  double initial_ram_percentage = 1.5625;
  std::optional<std::size_t> initial_heap;
  std::optional<std::size_t> max_heap;
  std::optional<std::size_t> initial_young;
  std::optional<std::size_t> max_young;
  std::optional<std::size_t> new_ratio;
  std::optional<std::size_t> survivor_ratio;
  std::optional<std::size_t> initial_survivor_ratio;
  std::size_t min_heap_free_ratio = 40;
  std::size_t max_heap_free_ratio = 70;

  bool tlabs = true;
  bool compressed_oops = true;
  bool compressed_class_pointers = true;
  std::size_t pretenure_threshold = 0;
  std::optional<std::size_t> max_tenuring_threshold;
  std::optional<std::size_t> initial_tenuring_threshold;
  std::size_t target_survivor_ratio = 50;
  bool scavenge_before_full = true;
  std::size_t soft_reference_ms_per_mib = 1000;

  std::optional<std::size_t> cms_initiating_occupancy;
  bool cms_occupancy_only = false;
  bool cms_class_unloading = true;
  bool disable_explicit_gc = false;
  bool explicit_gc_concurrent = false;

  std::size_t metaspace_threshold = 21807104;
  std::optional<std::size_t> max_metaspace;
  std::size_t class_space = kGiB;
  std::optional<std::size_t> perm_size;
  std::optional<std::size_t> max_perm_size;
  std::size_t inflation_threshold = 15;

  std::optional<std::size_t> max_direct_memory;
  bool page_align_direct_memory = false;
  std::optional<std::size_t> asked_stack;

  bool heap_dump_on_out_of_memory = false;
  std::string heap_dump_path;
  bool print_tenuring_distribution = false;

  // These change a JVM's footprint, but nothing that is simulated.
  std::optional<std::size_t> code_cache;
  bool tiered_compilation = true;
  std::size_t highest_tier = 4;
  bool always_pre_touch = false;
  bool container_support = true;
  std::size_t netty_direct_memory = 0;

  // The flags that the simulation does not model, as they were given; and those of them that are not read at all.
  std::vector<std::string> unmodelled;
  std::vector<std::string> unknown;

  // Parallel Old unless a flag says otherwise, as on a server-class machine.
  CollectorKind collector() const;
  bool is_parallel() const;
  // ParallelGCThreads, or HotSpot's choice for this machine.
  std::size_t worker_threads() const;
  // In whole pages.
  std::size_t thread_stack() const;
};

// One flag a word, as split_jvm_flags gives them. Throws InputError for a value that every JDK would refuse.
JvmFlags parse_jvm_flags(std::span<const std::string> words);

}  // namespace nmt::heap
