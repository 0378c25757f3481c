#include "heap/log/gc_log.h"

#include <fmt/core.h>

#include <array>

#include "heap/input_error.h"
#include "heap/log/jdk8_reader.h"
#include "heap/log/lines.h"
#include "heap/log/unified_reader.h"

namespace nmt::heap::log {
namespace {

constexpr auto kRequests =
    std::to_array<std::string_view>({"System.gc()", "Heap Inspection Initiated GC", "Heap Dump Initiated GC",
                                     "Diagnostic Command", "JvmtiEnv ForceGarbageCollection"});

// Both formats print the heap's layout alike, at exit and on request; and either may share the program's output.
void read_common_line(std::string_view line, GcLog& log) {
  constexpr std::string_view kError = "java.lang.OutOfMemoryError";
  constexpr std::size_t kLongestError = 100;
  if (Cursor cursor{line}; cursor.skip_past("eden space ")) log.eden = cursor.size().value_or(log.eden);
  if (Cursor cursor{line}; cursor.skip_past("Metaspace   ") && cursor.skip_past("committed ")) {
    log.metaspace_committed = std::max(log.metaspace_committed, cursor.size().value_or(0));
  }
  if (log.error.empty() && line.contains(kError)) log.error = line.substr(line.find(kError), kLongestError);
  if (line.contains("<verbosegc")) throw InputError("this is a log of OpenJ9; only HotSpot's logs are explained");
}

void read_file(const std::string& path, LogBuilder& builder, Jdk8Reader& jdk8, UnifiedReader& unified) {
  std::size_t number = 0;
  for_each_line(path, [&](std::string_view line) {
    ++number;
    try {
      read_common_line(line, builder.log());
      if (!unified.read(line, number)) jdk8.read(line, number);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}:{}: {}", path, number, error.what()));
    }
  });
}

}  // namespace

bool is_requested(const Entry& entry) { return std::ranges::contains(kRequests, entry.cause); }

bool is_for_code_cache(const Entry& entry) { return entry.cause.starts_with("CodeCache"); }

bool is_last_ditch(const Entry& entry) {
  return entry.is(Cause::last_ditch) || entry.cause == "Metadata GC Clear Soft References";
}

GcLog read_gc_log(std::span<const std::string> paths) {
  LogBuilder builder;
  Jdk8Reader jdk8{builder};
  UnifiedReader unified{builder};
  const GcLog& log = builder.log();
  for (const std::string& path : paths) {
    const std::size_t signs_before = log.entries.size() + log.starts;
    read_file(path, builder, jdk8, unified);
    jdk8.abandon_pause();
    unified.finish();
    builder.settle_young();
    if (log.entries.size() + log.starts == signs_before) {
      throw InputError(
          fmt::format("{} is not a GC log: it holds no complete collection. To get one, run java with "
                      "-Xlog:gc*:file=gc.log, or on JDK 8 with -Xloggc:gc.log -XX:+PrintGCDetails",
                      path));
    }
  }
  return std::move(builder.log());
}

}  // namespace nmt::heap::log
