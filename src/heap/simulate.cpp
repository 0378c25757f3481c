#include "heap/simulate.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "heap/input_error.h"
#include "heap/report/heap_dump.h"
#include "heap/script/interpreter.h"
#include "heap/vm_error.h"

namespace nmt::heap {
namespace {

void check_collector(const JvmFlags& flags) {
  if (flags.is_parallel() || flags.collector() == CollectorKind::serial || flags.collector() == CollectorKind::cms)
    return;
  throw InputError(
      fmt::format("the {} collector is not simulated; choose -XX:+UseSerialGC, -XX:+UseParallelGC or "
                  "-XX:+UseConcMarkSweepGC",
                  collector_name(flags.collector())));
}

// Later JDKs take these values, so `fit` does too.
void check_jdk8_bounds(const JvmFlags& flags) {
  const auto require = [](bool holds, std::string_view bound) {
    if (!holds) throw InputError(fmt::format("bad flag: the simulation follows JDK 8, and needs {}", bound));
  };
  require(flags.asked_stack.value_or(kMiB) >= 228 * kKiB, "a stack (-Xss) of at least 228k");
  require(flags.max_tenuring_threshold.value_or(0) <= 15, "a MaxTenuringThreshold of at most 15");
  require(flags.initial_tenuring_threshold.value_or(0) <= 15, "an InitialTenuringThreshold of at most 15");
  require(flags.min_heap_free_ratio < 100, "a MinHeapFreeRatio below 100");
  require(flags.metaspace_threshold >= 256 * kKiB, "a MetaspaceSize of at least 256k");
  require(flags.class_space <= 3 * kGiB, "a CompressedClassSpaceSize of at most 3g");
  require(flags.is_parallel() || flags.initial_young.value_or(kMiB) > 192 * kKiB,
          "a young generation (-Xmn, NewSize) of over 192k");
}

std::vector<std::string> notes_on(const JvmFlags& flags, const RunOptions& options) {
  std::vector<std::string> notes;
  if (flags.is_parallel() && flags.adaptive_size_policy) {
    notes.emplace_back(
        "Parallel resizes its spaces by measured pause times, so sizes and counts are an estimate for a "
        "busy program. With -XX:-UseAdaptiveSizePolicy they are a prediction.");
  }
  if (!flags.max_heap && !flags.max_ram) {
    notes.push_back(fmt::format("Without -Xmx or -XX:MaxRAM, the heap is sized for this machine's {}.",
                                readable(machine_memory())));
  }
  if (flags.is_parallel() && flags.pretenure_threshold != 0)
    notes.emplace_back("Parallel ignores PretenureSizeThreshold.");
  if (!options.perm_gen && (flags.perm_size || flags.max_perm_size)) {
    notes.emplace_back("JDK 8 ignores PermSize and MaxPermSize. To simulate PermGen, add --permgen.");
  }
  return notes;
}

bool wins_every_race(const RunResult& result) {
  return result.count(CollectionKind::cms_cycle) != 0 &&
         std::ranges::none_of(result.collections, &Collection::concurrent_mode_failure);
}

// HotSpot dumps only for the errors that it raises itself, for want of heap or metadata.
bool dumps_heap(Outcome outcome) {
  using enum Outcome;
  return outcome == heap_space || outcome == gc_overhead || outcome == metaspace || outcome == class_space ||
         outcome == perm_gen;
}

void dump_heap(Vm& vm, RunResult& result) {
  try {
    result.heap_dump = write_heap_dump(vm);
  } catch (const std::runtime_error& error) {
    result.notes.push_back(fmt::format("The heap dump failed: {}", error.what()));
  }
}

}  // namespace

Tracking::Tracking(std::string_view options) { track::start_embedded(options); }

Tracking::~Tracking() { track::finish(0); }

RunResult simulate(std::string_view script_text, const JvmFlags& flags, const RunOptions& options) {
  check_collector(flags);
  check_jdk8_bounds(flags);
  const Script script = parse_script(script_text, options.script_name);
  track::start_embedded("");
  Vm vm{flags, options};
  Interpreter interpreter{vm, script, options.handles};
  RunResult result{.geometry = vm.sizes().initial, .notes = notes_on(flags, options)};
  if (script.statements.empty()) result.notes.emplace_back("The script has no steps, so nothing was tried.");
  try {
    interpreter.run();
  } catch (const VmError& error) {
    result.outcome = error.outcome();
    result.explanation = error.what();
    result.failed_line = interpreter.line();
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}:{}: {}", options.script_name, interpreter.line(), error.what()));
  }
  if (flags.heap_dump_on_out_of_memory && dumps_heap(result.outcome)) dump_heap(vm, result);
  result.steps = vm.steps;
  result.at_end = vm.occupancy();
  result.samples = interpreter.take_samples();
  result.collections = vm.finish();
  if (wins_every_race(result)) {
    result.notes.emplace_back(
        "Every CMS cycle ended in time here, but a real one races the program and can take longer. A concurrent mode "
        "failure is still possible if old has no room for what is promoted meanwhile.");
  }
  return result;
}

}  // namespace nmt::heap
