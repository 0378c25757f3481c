// From a return address in generated code to its frame's size, and to the Java methods that run there.
#pragma once

#include <optional>

#include "base/fixed_list.h"
#include "jvm/compressed_stream.h"
#include "jvm/methods.h"

namespace nmt::jvm {

struct CodeHeap {
  stack::Bounds reserved;
  stack::Bounds segment_map;
  Address committed_end;
  int log2_segment_size;
};

// Those that the VM has set up so far.
FixedList<CodeHeap, 4> code_heaps() noexcept;

// Empty until the interpreter is generated.
stack::Bounds interpreter_code() noexcept;

// The methods that are active at one call in compiled code, inlined ones first.
class Scopes {
 public:
  Scopes(Address nmethod, std::uint32_t first) noexcept : nmethod_(nmethod), next_(first) {}
  std::optional<Position> next() noexcept;

 private:
  Address nmethod_;
  std::uint32_t next_;
};

// One piece of generated code. It stays valid while a frame of it is on this thread's stack.
class Blob {
 public:
  enum class Kind : std::uint8_t { compiled_method, native_wrapper, upcall_stub, stub };

  static std::optional<Blob> holding(Address pc, std::span<const CodeHeap> heaps) noexcept;

  Kind kind() const noexcept;
  // With the return address. Zero where it is not fixed.
  std::size_t frame_bytes() const noexcept;
  // False if we would not learn of its end.
  bool watch() const noexcept;

  // For a native wrapper.
  Position method() const noexcept { return {read(start_ + g_layout.nmethod.method), 0}; }

  // For an upcall stub: where its frame keeps a JavaFrameAnchor, from the stack pointer.
  std::optional<std::ptrdiff_t> anchor_offset() const noexcept;

  // For a compiled method. A deoptimized frame returns to a handler, and keeps its true return address elsewhere.
  std::optional<std::ptrdiff_t> displaced_return_address(Address pc) const noexcept;
  // Nothing at a call where the VM itself could not walk the stack.
  std::optional<Scopes> scopes_at(Address pc) const noexcept;

 private:
  explicit Blob(Address start) noexcept : start_(start) {}

  Address start_;
};

}  // namespace nmt::jvm
