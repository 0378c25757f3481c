// A Java method's name, file and line, from the VM's metadata.
#pragma once

#include <optional>

#include "base/fixed_text.h"
#include "jvm/memory.h"

namespace nmt::jvm {

// A place in a method that is running on this thread.
struct Position {
  Address method;
  Address bytecode;  // its index, or its address

  bool is_index() const noexcept { return bytecode <= UINT16_MAX; }
};

struct Source {
  FixedText<1023> function;  // java.util.zip.Inflater.<init>
  FixedText<255> file;
  std::uint32_t line;   // zero when unknown, as in a native method
  Address loader_data;  // the VM's record of the class loader, which it frees when the class is unloaded
};

// Nothing if the position makes no sense.
std::optional<Source> source_of(Position position) noexcept;

// Changes when an agent has redefined the class and the method's memory serves again. The method must be sound.
std::uint64_t incarnation_of(Address method) noexcept;

}  // namespace nmt::jvm
