// The sizes that HotSpot 8 works out from its flags.
#pragma once

#include <cstddef>

#include "heap/flags/jvm_flags.h"

namespace nmt::heap {

// Committed bytes. There are two survivor spaces of this size.
struct Geometry {
  std::size_t eden = 0;
  std::size_t survivor = 0;
  std::size_t old = 0;

  std::size_t young() const { return eden + 2 * survivor; }
  std::size_t heap() const { return young() + old; }
  bool operator==(const Geometry&) const = default;
};

struct HeapSizes {
  Geometry initial;
  Geometry maximum;
  std::size_t direct_limit = 0;  // MaxDirectMemorySize, or its default
  bool compressed_oops = true;   // off for a heap of 32 GiB or more, whatever the flag says
  bool compressed_class_pointers = true;
};

// `memory` is what the JVM finds in its machine or container. It matters only without -Xmx or -Xms.
HeapSizes heap_sizes(const JvmFlags& flags, std::size_t memory);

std::size_t machine_memory();

// The step in which spaces are sized.
std::size_t space_alignment(const JvmFlags& flags);

// Divides a young generation into eden and the survivor spaces.
Geometry split_young(const JvmFlags& flags, std::size_t young, std::size_t old);

inline std::size_t new_ratio(const JvmFlags& flags) { return flags.new_ratio.value_or(2); }

}  // namespace nmt::heap
