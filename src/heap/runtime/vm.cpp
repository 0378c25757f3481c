#include "heap/runtime/vm.h"

#include <fmt/core.h>

#include "heap/input_error.h"
#include "heap/vm_error.h"

namespace nmt::heap {
namespace {

constexpr std::size_t kDefaultPermSize = 21248 * kKiB;
constexpr std::size_t kDefaultMaxPermSize = 82 * kMiB;
constexpr std::size_t kMostWorkers = 64;

std::size_t perm_limit_of(const JvmFlags& flags, const RunOptions& options) {
  if (!options.perm_gen) return 0;
  return round_up(std::max(flags.max_perm_size.value_or(kDefaultMaxPermSize), flags.perm_size.value_or(0)), kPage);
}

// With PermGen, metaspace only holds what class pointers point to, and must never be the reason for anything.
Metaspace make_metaspace(const JvmFlags& flags, const HeapSizes& sizes, const RunOptions& options) {
  if (!options.perm_gen) return {flags, sizes.compressed_class_pointers, options.resident_metaspace};
  return {{.metaspace_threshold = SIZE_MAX, .class_space = 16 * kGiB}, sizes.compressed_class_pointers, 0};
}

HeapPlan checked(const HeapPlan& plan) {
  if (plan.compressed_oops && plan.span() > 32 * kGiB) {
    throw InputError("compressed pointers cannot reach this heap and its PermGen: add -XX:-UseCompressedOops");
  }
  return plan;
}

}  // namespace

Vm::Vm(const JvmFlags& flags, const RunOptions& options)
    : flags_(flags),
      sizes_(heap_sizes(flags, machine_memory())),
      perm_limit_(perm_limit_of(flags, options)),
      metaspace_(make_metaspace(flags, sizes_, options)),
      heap_(checked(plan_heap(flags, sizes_, perm_limit_)), metaspace_.class_base()),
      roots_(flags.thread_stack()),
      workers_(flags.is_parallel() ? std::min(flags.worker_threads(), kMostWorkers) : 1),
      collector_(make_collector({flags_, sizes_, world(), *this})),
      buffers_(*this, sizes_.direct_limit),
      threads_(*this, options.max_threads) {
  start_up(options);
  journal_.emplace(flags_, options.perm_gen, options.gc_log);
}

void Vm::start_up(const RunOptions& options) {
  const Geometry& initial = sizes_.initial;
  if (!heap_.eden().resize(initial.eden) || !heap_.from().resize(initial.survivor) ||
      !heap_.to().resize(initial.survivor) || !heap_.old().space.resize(initial.old) ||
      !heap_.perm().resize(flags_.perm_size.value_or(kDefaultPermSize))) {
    fail_native(Category::heap, initial.heap());
  }
  classes_.load_known_classes();
  add_resident(options.resident, false);
  if (has_perm_gen()) add_resident(options.resident_metaspace, true);
  // A real JVM's figures are comparable only from a full collection on, which also counts in its averages.
  collector_->collect({Cause::system_gc});
}

void Vm::add_resident(std::size_t size, bool permanent) {
  const Klass& bytes = *classes_.known().bytes;
  if (size > (permanent ? perm_limit_ : heap_.old().room())) {
    throw InputError(fmt::format("the resident {} does not fit in {}", readable(size), permanent ? "PermGen" : "old"));
  }
  for (size = round_down(size, kObjectAlignment); size >= bytes.layout.base_size;) {
    const std::size_t piece = std::min(size, kGiB);
    const auto length = static_cast<std::uint32_t>(piece - bytes.layout.base_size);
    std::byte* const memory = permanent ? nullptr : heap_.old().allocate_or_expand(piece);
    if (!permanent && memory == nullptr) fail_native(Category::heap, piece);
    roots_.constants.add(permanent ? make_permanent(bytes, length) : model().initialise(memory, bytes, length));
    size -= piece;
  }
}

std::byte* Vm::allocate_slow(std::size_t size) {
  collector_->take_turn();
  if (flags_.tlabs) {
    if (std::byte* memory = tlab_.allocate_slow(heap_.eden(), size)) return memory;
  }
  std::byte* const memory = collector_->allocate(size);
  if (memory == nullptr) fail_heap(size);
  tlab_.count_outside(size);
  return memory;
}

void Vm::fail_heap(std::size_t size) {
  const Occupancy now = occupancy();
  std::string text = fmt::format(
      "There is no room for an object of {}. Live data takes {} of old's {}, and {} of eden's {}.", readable(size),
      readable(now.old), readable(now.committed.old), readable(now.eden), readable(now.committed.eden));
  if (heap_.old().room() >= size && now.committed.old < sizes_.maximum.old) {
    text += " A ceiling or the system kept old from growing.";
  } else if (size > std::max(sizes_.maximum.eden, sizes_.maximum.old)) {
    text += " An object must fit in one space, and this one is larger than either can become.";
  }
  throw VmError(Outcome::heap_space, text);
}

Object* Vm::make_permanent(const Klass& klass, std::size_t length) {
  Space& perm = heap_.perm();
  const std::size_t size = ObjectModel::size_of(klass.layout, length);
  const auto collect_and_expand = [&](Cause cause, bool last_resort) {
    collector_->collect({cause,
                         fmt::format("PermGen is full at {}, and only a full collection frees its classes and interned "
                                     "strings.",
                                     readable(perm.capacity())),
                         last_resort});
    const Headroom headroom{{flags_.min_heap_free_ratio, 100, perm.capacity()}};
    perm.resize(headroom.least_for(perm.used() + size));
  };
  if (size > perm.free()) collect_and_expand(Cause::perm_gen_full, false);
  if (size > perm.free()) collect_and_expand(Cause::last_ditch, true);
  std::byte* const memory = perm.allocate(size);
  if (memory == nullptr) {
    throw VmError(Outcome::perm_gen, fmt::format("Live classes and interned strings fill PermGen's {} (MaxPermSize), "
                                                 "however much of the heap is free.",
                                                 readable(perm.capacity())));
  }
  return model().initialise(memory, klass, static_cast<std::uint32_t>(length));
}

void Vm::system_gc(const std::string& reason) {
  if (!flags_.disable_explicit_gc) force_gc(reason);
}

void Vm::force_gc(const std::string& reason) {
  const Request request{Cause::system_gc, reason};
  if (!flags_.explicit_gc_concurrent || !collector_->run_cycle(request)) collector_->collect(request);
  collector_->take_turn();
}

void Vm::sleep(std::chrono::milliseconds time) {
  clock_ += time;
  collector_->idle(time);
}

Occupancy Vm::occupancy() {
  return {.eden = heap_.eden().used(),
          .survivor = heap_.from().used() + heap_.to().used(),
          .old = heap_.old().used(),
          .committed = heap_.geometry(),
          .metaspace = has_perm_gen() ? heap_.perm().used() : metaspace_.used(),
          .metaspace_committed = has_perm_gen() ? heap_.perm().capacity() : metaspace_.committed(),
          .direct = buffers_.bytes(),
          .unsafe = unsafe_.bytes(),
          .thread_stacks = threads_.stack_bytes()};
}

void Vm::advance_clock() {
  const std::size_t used = occupancy().heap();
  clock_ += std::chrono::floor<std::chrono::microseconds>(time_to_allocate(excess(used, used_after_collection_)));
  used_after_collection_ = used;
}

void Vm::prepare_collection(SoftReferences soft) {
  tlab_.retire(heap_.eden());
  if (soft == SoftReferences::clear_all) reflection_.clear_unused_for(std::nullopt);
  if (soft == SoftReferences::clear_stale) {
    const std::size_t free = sizes_.maximum.heap() - std::min(used_after_collection_, sizes_.maximum.heap());
    reflection_.clear_unused_for(std::chrono::milliseconds{free / kMiB * flags_.soft_reference_ms_per_mib});
  }
  advance_clock();
}

void Vm::finish_collection(bool old_collected) {
  buffers_.run_cleaners();
  strings_.forget_dead();
  if (old_collected) classes_.unload_dead();
  used_after_collection_ = occupancy().heap();
}

void Vm::report(const Pause& pause) {
  if (journal_) journal_->add(pause, {steps, clock_});
}

void Vm::report_cycle_start(const std::string& reason) {
  if (journal_) journal_->add_cycle_start(reason, occupancy(), {steps, clock_});
}

void Vm::report_cycle_end(const Occupancy& before_sweep) {
  if (journal_) journal_->add_cycle_end(before_sweep, {steps, clock_});
}

}  // namespace nmt::heap
