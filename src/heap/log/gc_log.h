// What a HotSpot GC log says, whichever format it came in.
#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/sizes.h"
#include "heap/flags/jvm_flags.h"
#include "heap/result.h"

namespace nmt::heap::log {

enum class Format { jdk8, unified };

// The bytes in use in one part of memory around a collection, and those committed after it.
struct Change {
  std::size_t before = 0;
  std::size_t after = 0;
  std::size_t capacity = 0;
};

// What became of the young collection in the pause that ended in a full one.
enum class Prelude { none, young_ran, young_skipped, promotion_failed, old_only };

struct Entry {
  CollectionKind kind = CollectionKind::young;
  Prelude prelude = Prelude::none;
  bool concurrent_mode_failure = false;
  std::string_view cause;
  std::size_t line = 0;
  std::optional<double> time;  // seconds since the JVM started, or since the log's first date
  double pause = 0;            // seconds; for a cycle, both of its pauses
  Change heap;
  std::optional<Change> young;  // these three only in a detailed log
  std::optional<Change> old;
  std::optional<Change> metaspace;  // or PermGen
  std::size_t allocated = 0;        // in eden, since the collection before
  std::size_t pretenured = 0;       // straight in old, likewise; zero if the log has no details

  bool is(Cause known) const { return cause == name_of(known); }
};

// By the program or by a tool such as jmap, and not for want of memory.
bool is_requested(const Entry& entry);
// For compiled code, and not for want of heap or metaspace.
bool is_for_code_cache(const Entry& entry);
// The last try before metaspace runs out.
bool is_last_ditch(const Entry& entry);

struct GcLog {
  Format format = Format::jdk8;
  std::optional<CollectorKind> collector;
  std::vector<std::string> flag_words;  // JDK 8 starts a log file with them
  std::optional<JvmFlags> flags;
  // As in a simulated run, a young collection that failed or was skipped is left out, and a cycle stands where it
  // opens.
  std::deque<Entry> entries;

  // Zero for what the log does not say.
  std::size_t eden = 0;  // the last capacity given
  std::size_t max_heap = 0;
  std::size_t metaspace_committed = 0;  // the most
  bool perm_gen = false;

  std::string error;  // the first OutOfMemoryError, in a log that shares the program's output
  std::size_t starts = 0;
  std::size_t unfinished = 0;  // collections whose lines break off
  std::size_t first_unfinished_line = 0;

  // Behind a pointer, so that a log cannot be copied away from the text that its entries refer to.
  std::unique_ptr<std::set<std::string, std::less<>>> causes = std::make_unique<std::set<std::string, std::less<>>>();

  bool is_parallel() const { return collector == CollectorKind::parallel || collector == CollectorKind::parallel_old; }
  std::size_t count(CollectionKind kind) const { return std::ranges::count(entries, kind, &Entry::kind); }
};

// Reads the files as one log, in the order given; "-" is standard input. Throws InputError for a file that is no GC
// log, or the log of another collector.
GcLog read_gc_log(std::span<const std::string> paths);

}  // namespace nmt::heap::log
