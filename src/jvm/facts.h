// What the report needs to know about the VM: its release and the flags that bound its memory. They are the VM's own
// values, so ergonomics and JAVA_TOOL_OPTIONS count.
#pragma once

#include "jvm/vm_structs.h"
#include "stack/modules.h"

namespace nmt::jvm {

// Call once the heap is set up, which settles the last of them.
void publish_facts(const stack::Module& libjvm) noexcept;

// As in "G1".
std::string_view collector_name(VmStructs& vm) noexcept;

}  // namespace nmt::jvm
