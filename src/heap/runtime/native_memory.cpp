#include "heap/runtime/native_memory.h"

#include <fmt/core.h>

#include "heap/runtime/vm.h"
#include "heap/vm_error.h"

namespace nmt::heap {
namespace {

// As under `nmt run`: dead buffers are collected before a ceiling refuses, whatever DisableExplicitGC says.
NativeBlock allocate_direct(Vm& vm, std::size_t size) {
  if (const auto block = track::allocate_or_put_off(Category::direct, size)) {
    if (*block == nullptr) fail_native(Category::direct, size);
    return NativeBlock{*block};
  }
  vm.force_gc(
      fmt::format("{} more of direct memory would pass a ceiling (--limit), so nmt collects to find dead buffers.",
                  readable(size)));
  return allocate_native(Category::direct, size);
}

}  // namespace

void DirectBuffers::reserve(std::size_t capacity) {
  if (reserved_ + capacity > limit_) {
    const auto state = [&] {
      return fmt::format("Direct buffers hold {} of their limit of {} (MaxDirectMemorySize), and {} more does not fit.",
                         readable(reserved_), readable(limit_), readable(capacity));
    };
    vm_.system_gc(state() + " The JDK calls System.gc() to find dead ones.");
    if (reserved_ + capacity > limit_) {
      throw VmError(Outcome::direct_memory,
                    state() + (vm_.flags().disable_explicit_gc
                                   ? " DisableExplicitGC kept the JDK from collecting to find dead ones."
                                   : " All of them are still reachable."));
    }
  }
  reserved_ += capacity;
}

Object* DirectBuffers::make(std::size_t capacity) {
  const KnownClasses& known = vm_.classes().known();
  const Local object{vm_.roots().frames, vm_.make(*known.buffer)};
  reserve(capacity);

  const bool is_aligned = vm_.flags().page_align_direct_memory;
  const std::size_t size = std::max<std::size_t>(capacity + (is_aligned ? kPage : 0), 1);
  NativeBlock memory = allocate_direct(vm_, size);
  write_at(address_of(object.get()) + known.buffer->shape->fields.front().offset,
           round_up(reinterpret_cast<std::uintptr_t>(memory.get()), is_aligned ? kPage : 1));

  const Local deallocator{vm_.roots().frames, vm_.make(*known.deallocator)};
  Object* const cleaner = vm_.make(*known.cleaner);
  vm_.store(cleaner, 0, deallocator.get());
  vm_.store(object.get(), 0, cleaner);
  const Handle handle = vm_.roots().buffers.add(object.get());
  buffers_[handle] = {std::move(memory), capacity, size};
  RootTable& cleaners = vm_.roots().cleaners;
  cleaners.extend(vm_.roots().buffers.table.entries().size() - cleaners.entries().size());
  cleaners.set(static_cast<std::size_t>(handle), cleaner);
  bytes_ += size;
  return object.get();
}

void DirectBuffers::run_cleaners() {
  vm_.roots().buffers.drain([this](Handle handle) {
    const Buffer buffer = std::exchange(buffers_[handle], {});
    reserved_ -= buffer.capacity;
    bytes_ -= buffer.size;
    vm_.roots().cleaners.set(static_cast<std::size_t>(handle), nullptr);
  });
}

void UnsafeMemory::allocate(std::size_t size) {
  // The pages stay untouched, so the system would go on handing them out long after a real program had been killed.
  static const std::size_t most = machine_memory();
  if (bytes_ + size > most) {
    throw VmError(Outcome::native_memory, fmt::format("Unsafe holds {}, and {} more is past this machine's memory.",
                                                      readable(bytes_), readable(size)));
  }
  blocks_.emplace_back(allocate_direct(vm_, size), size);
  bytes_ += size;
}

void UnsafeMemory::free_oldest(std::size_t count) {
  for (; count != 0 && !blocks_.empty(); --count) {
    bytes_ -= blocks_.front().second;
    blocks_.pop_front();
  }
}

void Threads::start() {
  const auto refusal = [this](std::string_view cause) {
    return VmError(
        Outcome::native_thread,
        fmt::format("{} threads hold {} of stacks, {} each (-Xss), and {}. The heap has no part in this.",
                    threads_.size() + 1, readable(stack_bytes()), readable(vm_.flags().thread_stack()), cause));
  };
  Object* const object = vm_.make(*vm_.classes().known().thread);
  if (threads_.size() + 1 >= most_) throw refusal("the process may have no more (--max-threads)");
  try {
    threads_.push_back({FrameStack{vm_.flags().thread_stack()}, vm_.roots().jni.add(object)});
  } catch (const VmError&) {
    throw refusal("a ceiling or the system refused another stack");
  }
}

void Threads::join_oldest(std::size_t count) {
  for (; count != 0 && !threads_.empty(); --count) {
    vm_.roots().jni.remove(threads_.front().object);
    threads_.pop_front();
  }
}

std::size_t Threads::stack_bytes() const { return (threads_.size() + 1) * vm_.flags().thread_stack(); }

}  // namespace nmt::heap
