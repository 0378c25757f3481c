// What a simulated run did.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "heap/flags/geometry.h"

namespace nmt::heap {

enum class Outcome {
  completed,
  heap_space,
  gc_overhead,
  metaspace,
  class_space,
  perm_gen,
  direct_memory,
  native_memory,
  native_thread,
  stack_overflow,
};

enum class CollectionKind { young, full, cms_cycle };

// As HotSpot logs it.
enum class Cause {
  allocation_failure,
  ergonomics,
  system_gc,
  metadata_threshold,
  last_ditch,
  perm_gen_full,
  cms_initial_mark,
};

// The names in JSON and in logs: "oom-heap", "cms-cycle", "Allocation Failure".
std::string_view name_of(Outcome outcome);
std::string_view name_of(CollectionKind kind);
std::string_view name_of(Cause cause);
std::vector<std::string_view> event_names(bool concurrent_mode_failure, bool promotion_failed);

// "java.lang.OutOfMemoryError: Java heap space"; empty for a completed run.
std::string_view java_error(Outcome outcome);

// Bytes in use, and the room that is committed for them.
struct Occupancy {
  std::size_t eden = 0;
  std::size_t survivor = 0;
  std::size_t old = 0;
  Geometry committed;
  std::size_t metaspace = 0;  // or PermGen
  std::size_t metaspace_committed = 0;
  std::size_t direct = 0;  // buffers
  std::size_t unsafe = 0;
  std::size_t thread_stacks = 0;

  std::size_t young() const { return eden + survivor; }
  std::size_t heap() const { return young() + old; }
};

struct Collection {
  CollectionKind kind = CollectionKind::young;
  Cause cause = Cause::allocation_failure;
  std::uint64_t step = 0;  // steps completed before it
  Occupancy before;
  Occupancy after;
  unsigned tenuring_threshold = 0;  // after a young collection
  bool promotion_failed = false;    // a full collection, after a young one that failed
  bool concurrent_mode_failure = false;
  std::string reason;  // of a full collection or a cycle, in plain words
};

struct Sample {
  std::uint64_t step = 0;
  Occupancy occupancy;
};

struct RunResult {
  Outcome outcome = Outcome::completed;
  std::string explanation;  // of a failure, in plain words
  std::size_t failed_line = 0;
  std::uint64_t steps = 0;
  Geometry geometry;
  Occupancy at_end;
  std::vector<Collection> collections;
  std::vector<Sample> samples;     // between collections, evenly spread
  std::vector<std::string> notes;  // where these flags take the simulation beyond what it can predict
  std::string heap_dump;           // the file, if one was written

  std::size_t count(CollectionKind kind) const;
  // "concurrent-mode-failure" and "promotion-failed", each once.
  std::vector<std::string_view> events() const;
};

}  // namespace nmt::heap
