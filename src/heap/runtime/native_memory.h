// What a Java program takes outside the heap.
#pragma once

#include <deque>

#include "heap/roots/frame_stack.h"
#include "heap/roots/root_table.h"

namespace nmt::heap {

class Vm;

// ByteBuffer.allocateDirect. Its limit is a counter in Java code, and its memory goes when a Cleaner has run.
class DirectBuffers {
 public:
  DirectBuffers(Vm& vm, std::size_t limit) : vm_(vm), limit_(limit) {}

  Object* make(std::size_t capacity);
  void run_cleaners();
  std::size_t bytes() const { return bytes_; }

 private:
  struct Buffer {
    NativeBlock memory;
    std::size_t capacity = 0;
    std::size_t size = 0;
  };

  void reserve(std::size_t capacity);

  Vm& vm_;
  std::size_t limit_;
  std::size_t reserved_ = 0;  // without the pages that alignment adds
  std::size_t bytes_ = 0;
  ByHandle<Buffer> buffers_;
};

// Unsafe.allocateMemory: no counter sees it, and no collection frees it.
class UnsafeMemory {
 public:
  explicit UnsafeMemory(Vm& vm) : vm_(vm) {}

  void allocate(std::size_t size);
  void free_oldest(std::size_t count);
  std::size_t bytes() const { return bytes_; }

 private:
  using Block = std::pair<NativeBlock, std::size_t>;

  Vm& vm_;
  std::deque<Block, GcAllocator<Block>> blocks_;
  std::size_t bytes_ = 0;
};

// Threads that wait. Only the main thread runs.
class Threads {
 public:
  Threads(Vm& vm, std::size_t most) : vm_(vm), most_(most) {}

  void start();
  void join_oldest(std::size_t count);
  // With the main thread's.
  std::size_t stack_bytes() const;

 private:
  struct Thread {
    FrameStack stack;
    Handle object;
  };

  Vm& vm_;
  std::size_t most_;
  std::deque<Thread, GcAllocator<Thread>> threads_;
};

}  // namespace nmt::heap
