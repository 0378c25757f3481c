#include "jvm/collection.h"

#include <algorithm>
#include <cerrno>
#include <utility>

#include "base/system.h"
#include "jvm/facts.h"
#include "jvm/layout.h"
#include "stack/exports.h"
#include "track/accounts.h"

namespace nmt::jvm {
namespace {

using record::Category;

constexpr std::int64_t kMiB = 1 << 20;
// The VM goes on loading classes and compiling after direct memory has taken all that it may.
constexpr std::int64_t kOtherGrowth = 8 * kMiB;

struct {
  void (*system_gc)();
  Address disable_explicit_gc, min_heap_free_ratio, parallel_gc_threads, new_ratio;  // flags
  Address young_generation, generation_space;                                        // offsets
} g_vm;
std::int64_t (*g_collectors_own_bytes)() noexcept = nullptr;
bool g_can_heap_stay_small = false;

// Holds a -XX flag at a value for a while. The VM reads these anew at each collection.
template <class T>
class HeldFlag {
 public:
  HeldFlag(Address flag, T value) noexcept : flag_(reinterpret_cast<T*>(flag)), held_(value), before_(value) {
    if (flag_ != nullptr) before_ = shared::exchange(*flag_, value);
  }
  ~HeldFlag() {
    if (before_ != held_) shared::store(*flag_, before_);
  }
  HeldFlag(const HeldFlag&) = delete;
  HeldFlag& operator=(const HeldFlag&) = delete;

 private:
  T* flag_;
  T held_;
  T before_;
};

std::int64_t heap_bytes() noexcept { return shared::load(track::account_of(Category::heap).settled); }

// Each worker of G1's full collection mallocs 3 MiB of queues, and some tables. G1 uses at most one worker for ten
// regions, which are 1 MiB or more.
std::int64_t bytes_for_g1_workers() noexcept {
  const std::int64_t threads = read<std::uint32_t>(g_vm.parallel_gc_threads);
  return std::max<std::int64_t>(std::min(threads, heap_bytes() / (10 * kMiB)), 1) * 7 * kMiB / 2;
}

struct Young {
  std::int64_t bytes = 0;
  std::int64_t most = 0;
};

// For Serial and CMS.
Young young_generation() noexcept {
  const Address heap = read(g_layout.statics.collected_heap);
  const Address generation = heap != 0 ? read(heap + g_vm.young_generation) : 0;
  if (generation == 0) return {};
  const Address space = generation + g_vm.generation_space;
  const auto start = read<std::int64_t>(space + g_layout.virtual_space.low_boundary);
  return {read<std::int64_t>(space + g_layout.virtual_space.high) - start,
          read<std::int64_t>(space + g_layout.virtual_space.high_boundary) - start};
}

// Serial and CMS end a full collection by growing the young generation to its share of the old one.
std::int64_t bytes_for_young_generation() noexcept {
  const auto [young, most] = young_generation();
  const std::int64_t share = (heap_bytes() - young) / std::max<std::int64_t>(read<std::int64_t>(g_vm.new_ratio), 1);
  return std::clamp(share, young, most) - young;
}

// The NewRatio under which that share is no more than it has.
std::int64_t ratio_that_holds_young() noexcept { return heap_bytes() / std::max(young_generation().bytes, kMiB) + 1; }

// ZGC and Shenandoah copy objects to fresh pages, and ZGC notes each move. How many there will be cannot be known.
std::int64_t bytes_for_relocation() noexcept { return std::min(heap_bytes() / 4, 64 * kMiB); }

std::int64_t bytes_to_collect() noexcept {
  const auto collectors_own = shared::load(g_collectors_own_bytes);
  return kMiB + (collectors_own != nullptr ? collectors_own() : 0);
}

// To resize the heap, a collector asks a few times. To promote, it asks again for each object, and ParNew without end.
// Its own processor time between two refusals tells which, however slow the machine is.
bool is_insisting() noexcept {
  constexpr int kLongestSeries = 2000;
  constinit static thread_local std::int64_t t_last_ms = 0;
  constinit static thread_local int t_refusals = 0;
  const std::int64_t now_ms = sys::thread_cpu_ms();
  if (now_ms - std::exchange(t_last_ms, now_ms) > 1) t_refusals = 0;
  return ++t_refusals > kLongestSeries;
}

}  // namespace

void start_collections(const stack::Module& libjvm) noexcept {
  VmStructs vm{libjvm};
  const auto young = vm.find("SerialHeap::_young_gen|GenCollectedHeap::_young_gen|GenCollectedHeap::_gens");
  const auto space = vm.find("Generation::_virtual_space");
  g_vm = {.system_gc = reinterpret_cast<void (*)()>(stack::address_of_export(*libjvm.loader_entry, "JVM_GC")),
          .disable_explicit_gc = vm.flag("DisableExplicitGC"),
          .min_heap_free_ratio = vm.flag("MinHeapFreeRatio"),
          .parallel_gc_threads = vm.flag("ParallelGCThreads"),
          .new_ratio = vm.flag("NewRatio"),
          .young_generation = young.value_or(0),
          .generation_space = space.value_or(0)};
  const std::string_view collector = collector_name(vm);
  // Parallel would go on too, but with a full collection for every few kilobytes.
  shared::store(g_can_heap_stay_small, collector == "Serial" || collector == "CMS");
  if (collector == "G1" && g_layout.java_version > 8 && g_vm.parallel_gc_threads != 0) {
    shared::store(g_collectors_own_bytes, bytes_for_g1_workers);
  } else if ((collector == "Serial" || collector == "CMS") && young && space && g_vm.new_ratio != 0) {
    shared::store(g_collectors_own_bytes, bytes_for_young_generation);
  } else if (collector == "ZGC" || collector == "Shenandoah") {
    shared::store(g_collectors_own_bytes, bytes_for_relocation);
  }
}

std::int64_t room_for_collection() noexcept { return bytes_to_collect() + kOtherGrowth; }

// After ENOMEM HotSpot must fear that its reservation is gone, and exits. A ceiling leaves the reservation as it was,
// and ENOTSUP is one of the errors that say so.
int refuse_heap() noexcept { return shared::load(g_can_heap_stay_small) && !is_insisting() ? ENOTSUP : ENOMEM; }

// Card tables grow with the heap, and an OutOfMemoryError loads classes. Dead buffers need room to be collected in.
std::int64_t room_that_heap_leaves() noexcept {
  if (!shared::load(g_can_heap_stay_small)) return 0;
  const std::int64_t direct = shared::load(track::account_of(Category::direct).settled);
  return heap_bytes() / 128 + std::clamp(direct, 2 * kMiB, kOtherGrowth);
}

void collect_if_safe() noexcept {
  const auto in_total = track::room_before_refusal(track::header().total);
  const auto in_internal = track::room_before_refusal(track::account_of(Category::internal));
  const std::int64_t room = std::min(in_total.value_or(INT64_MAX), in_internal.value_or(INT64_MAX));
  // A CMS cycle can grow old, and with it young's share, after direct memory has taken the room for that.
  const bool is_short = room < bytes_to_collect();
  const bool can_hold_young = shared::load(g_collectors_own_bytes) == bytes_for_young_generation && room >= kMiB;
  if (g_vm.system_gc == nullptr || (is_short && !can_hold_young)) return;
  const HeldFlag<std::int64_t> young_stays{is_short ? g_vm.new_ratio : 0, is_short ? ratio_that_holds_young() : 0};

  // A full collection would otherwise end by growing the heap, until that share of it is free.
  const bool is_heap_bounded = in_total || track::room_before_refusal(track::account_of(Category::heap)) ||
                               track::room_before_refusal(track::account_of(Category::gc));
  const HeldFlag<std::uintptr_t> no_growth{is_heap_bounded ? g_vm.min_heap_free_ratio : 0, 0};
  // JVMTI's collection is no way around this flag: Shenandoah drops that too.
  const HeldFlag<bool> allowed{g_vm.disable_explicit_gc, false};
  g_vm.system_gc();
}

}  // namespace nmt::jvm
