#pragma once

#include <array>

#include "heap/object/klass.h"
#include "heap/roots/frame_stack.h"
#include "heap/roots/root_table.h"

namespace nmt::heap {

// Everything outside the heap that refers into it.
struct Roots {
  explicit Roots(std::size_t stack_size) : frames(stack_size) {}

  FrameStack frames;
  RootTable statics;
  HandlePool jni;
  HandlePool constants;  // string literals, and the VM's own objects
  HandlePool soft;       // strong until their owner empties them, before a collection

  WeakPool loaders;  // a LoaderId is a handle here. Strong in a young collection, which unloads nothing
  WeakPool mirrors;  // their Class objects, likewise
  WeakPool interned;
  WeakPool buffers;
  RootTable cleaners;  // strong: each buffer's, at the buffer's own index

  std::array<RootTable*, 5> strong() { return {&jni.table, &constants.table, &soft.table, &statics, &cleaners}; }
  std::array<WeakPool*, 4> weak() { return {&loaders, &mirrors, &interned, &buffers}; }
  std::array<RootTable*, 9> tables() {
    return {&jni.table,     &constants.table, &soft.table,     &statics,      &cleaners,
            &loaders.table, &mirrors.table,   &interned.table, &buffers.table};
  }

  // An object keeps its class's loader alive.
  Object* loader_of(const Klass& klass) const {
    return klass.loader == LoaderId::boot ? nullptr : loaders.get(static_cast<Handle>(klass.loader));
  }
};

}  // namespace nmt::heap
