// Java frames as the record keeps them: by name and line, so one is the same whether it is interpreted, compiled or
// loaded again, and outlives its class.
#pragma once

#include "jvm/methods.h"
#include "record/layout.h"

namespace nmt::jvm {

struct Label {
  enum class Role : std::uint8_t {
    shown,
    hidden,  // the VM's glue, which it swaps as code gets hot and leaves out of stack traces too
    root,    // a virtual thread starts here; the frames beyond are its carrier's
  };

  record::Ref<record::Label> text;
  std::uint8_t mark;  // from the user's --category rules
  Role role;
  const Label* next;  // in its bucket
};

// False if the memory for it cannot be had.
bool start_labels() noexcept;

struct FoundLabel {
  const Label* label;  // null if the position makes no sense, or the record is full
  bool is_watched;     // we will learn of its class's unloading
};
FoundLabel label_of(Position position) noexcept;

}  // namespace nmt::jvm
