// Java frames, read from the stack and the VM's metadata as a debugger would. Unlike JVMTI this works in any thread
// state, so also where the VM starts a thread or grows metaspace, and it never waits for a safepoint.
//
// The frames are a function of the words that are read from the stack, for as long as no code is unloaded. Those words
// go into the trace's Reads, so a stack that was seen before is recognised by the thread's memo with no walk at all.
#pragma once

#include "base/processor.h"
#include "stack/walker.h"

namespace nmt::jvm {

// The interpreter lays out its frames differently on each processor.
inline constexpr bool kCanWalkJava = processor::kAuditArchitecture == AUDIT_ARCH_X86_64;

// Goes on from where a native walk has reached generated code. Marks the trace as cut where it cannot.
void add_java_frames(const stack::Walker::Registers& from, stack::Trace& trace) noexcept;

}  // namespace nmt::jvm
