#pragma once

#include <chrono>
#include <memory>

#include "heap/collectors/collector.h"
#include "heap/runtime/class_loaders.h"
#include "heap/runtime/journal.h"
#include "heap/runtime/native_memory.h"
#include "heap/runtime/tables.h"
#include "heap/simulate.h"
#include "heap/spaces/tlab.h"

namespace nmt::heap {

// The simulated JVM, as its one running thread sees it. Whatever allocates may move every object, and may throw
// VmError.
class Vm final : CollectorHost {
 public:
  // The tracker must have been started.
  Vm(const JvmFlags& flags, const RunOptions& options);

  // A zeroed instance, or an array of that length.
  Object* make(const Klass& klass, std::size_t length = 0) {
    const std::size_t size = ObjectModel::size_of(klass.layout, length);
    std::byte* memory = tlab_.allocate(size);
    if (memory == nullptr) [[unlikely]] {
      memory = allocate_slow(size);
    }
    return model().initialise(memory, klass, static_cast<std::uint32_t>(length));
  }
  // Raw memory that the caller must initialise, or null. It never collects.
  std::byte* allocate_in_tlab(std::size_t size) { return tlab_.allocate(size); }
  Object* make_permanent(const Klass& klass, std::size_t length);

  // An object's references, by number.
  Object* load(Object* holder, std::size_t index) { return model().load(model().slot(holder, index)); }
  void store(Object* holder, std::size_t index, Object* value) { heap_.store(model().slot(holder, index), value); }

  void system_gc(const std::string& reason);
  void force_gc(const std::string& reason);  // also under DisableExplicitGC
  void sleep(std::chrono::milliseconds time);

  // Simulated time, as of the last collection: sleeps, and a millisecond for each MiB that was allocated.
  std::chrono::microseconds clock() const { return clock_; }
  Occupancy occupancy() override;
  std::vector<Collection> finish() { return journal_.value().finish(occupancy()); }

  const JvmFlags& flags() const { return flags_; }
  const HeapSizes& sizes() const { return sizes_; }
  bool has_perm_gen() const { return perm_limit_ != 0; }
  const ObjectModel& model() const { return heap_.model(); }
  World world() { return {heap_, roots_, workers_}; }
  Roots& roots() { return roots_; }
  Metaspace& metaspace() { return metaspace_; }
  Collector& collector() { return *collector_; }
  ClassLoaders& classes() { return classes_; }
  StringTable& strings() { return strings_; }
  Reflection& reflection() { return reflection_; }
  UnsafeMemory& unsafe() { return unsafe_; }
  DirectBuffers& buffers() { return buffers_; }
  Threads& threads() { return threads_; }

  std::uint64_t steps = 0;  // the program counts them, and collections are dated by them

 private:
  void start_up(const RunOptions& options);
  void add_resident(std::size_t size, bool permanent);
  std::byte* allocate_slow(std::size_t size);
  [[noreturn]] void fail_heap(std::size_t size);
  void advance_clock();

  void prepare_collection(SoftReferences soft) override;
  void finish_collection(bool old_collected) override;
  void report(const Pause& pause) override;
  void report_cycle_start(const std::string& reason) override;
  void report_cycle_end(const Occupancy& before_sweep) override;

  const JvmFlags flags_;
  const HeapSizes sizes_;
  const std::size_t perm_limit_;
  Metaspace metaspace_;
  Heap heap_;
  Tlab tlab_;
  Roots roots_;
  Workers workers_;
  std::unique_ptr<Collector> collector_;
  ClassLoaders classes_{*this};
  StringTable strings_{*this};
  Reflection reflection_{*this};
  UnsafeMemory unsafe_{*this};
  DirectBuffers buffers_;
  Threads threads_;
  std::optional<Journal> journal_;
  std::chrono::microseconds clock_{};
  std::size_t used_after_collection_ = 0;
};

}  // namespace nmt::heap
