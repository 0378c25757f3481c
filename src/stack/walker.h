// Walks the calling thread's stack by rules, and notes which words of it decided the way.
#pragma once

#include <cstdint>

#include "base/fixed_list.h"
#include "base/processor.h"
#include "stack/modules.h"

namespace nmt::stack {

// Where the host called us. Taken with NMT_CALLER in the function that the host called, which must not return or
// make a tail call while this is in use.
struct Caller {
  const std::uintptr_t* frame;  // [0] is the host's frame pointer, [1] the return address
  std::uintptr_t sp;

  std::uintptr_t pc() const noexcept { return frame[1]; }
};
#define NMT_CALLER                                                                      \
  (::nmt::stack::Caller{static_cast<const std::uintptr_t*>(__builtin_frame_address(0)), \
                        reinterpret_cast<std::uintptr_t>(NMT_CALLER_SP)})

struct Bounds {
  std::uintptr_t low;
  std::uintptr_t high;
  bool contains(std::uintptr_t address) const noexcept { return address - low < high - low; }
};

struct Frame {
  Module* module;  // null for generated code
  // The return address: as the module's file counts it, or absolute.
  std::uint64_t address : 56;
  std::uint64_t mark : 8;
};

// The words that a walk depended on, in order. A walk from the same caller that finds the same words has the same
// frames, which is what Memo relies on.
class Reads {
 public:
  // | value: 48 | words above Caller::frame: 16 |
  using Check = std::uint64_t;

  void begin(const Caller& caller) noexcept {
    base_ = reinterpret_cast<std::uintptr_t>(caller.frame);
    checks_.truncate(0);
    repeatable_ = true;
    relative_ = true;
  }

  void note(std::uintptr_t address, std::uintptr_t value) noexcept {
    const std::uintptr_t distance = address - base_;
    const bool fits = (distance & ~std::uintptr_t{0xffff * 8}) == 0 && distance != 8 && value >> 48 == 0;
    if (!fits || !checks_.push(value << 16 | distance / 8)) repeatable_ = false;
  }
  // For a word that holds a stack address: the walk then holds at this depth of this stack only.
  void note_link(std::uintptr_t address, std::uintptr_t value) noexcept {
    relative_ = false;
    note(address, value);
  }
  // The result also depended on something that is not a word of the stack.
  void spoil() noexcept { repeatable_ = false; }

  bool repeatable() const noexcept { return repeatable_; }
  bool relative() const noexcept { return relative_; }
  std::span<const Check> checks() const noexcept { return {checks_.begin(), checks_.end()}; }

 private:
  std::uintptr_t base_;
  bool repeatable_;
  bool relative_;
  // Four for each frame of the longest trace, as an interpreted Java frame takes three or four.
  FixedList<Check, 2048> checks_;
};

struct Trace {
  bool cut;  // there were more frames
  FixedList<Frame, 512> frames;
  Reads reads;
};

class Walker {
 public:
  // Return true to go on past the frame.
  using Continue = bool (*)(const Frame&) noexcept;

  // `own_stack` is the thread's stack as far as it is known. Elsewhere each page is tested before it is read.
  Walker(const Caller& caller, Bounds own_stack, Trace& trace) noexcept;

  // Adds frames to the trace, innermost first and without the tracker's, up to the one that `go_on` stops at.
  void walk(Continue go_on = nullptr) noexcept;

  // The registers of the frame where the walk stopped, for a runtime that can unwind its own generated code.
  struct Registers {
    std::uintptr_t pc;
    std::uintptr_t sp;
    std::uintptr_t fp_slot;  // where the frame pointer's value is saved
  };
  const Registers& registers() const noexcept { return at_; }

 private:
  bool can_read(std::uintptr_t address) noexcept;
  std::uintptr_t frame_pointer() noexcept;
  bool add_frame(Module* module, std::uint64_t address, std::uint8_t mark) noexcept;
  bool step(const Rule& rule) noexcept;
  bool step_by_frame_pointer() noexcept;
  void walk_with_libunwind() noexcept;

  Bounds own_stack_;
  Bounds readable_{};
  Trace& trace_;
  Registers at_;
  std::uintptr_t noted_fp_slot_ = 0;
};

}  // namespace nmt::stack
