// Which frames of a JVM's stack are the program's own. A dozen of the VM's and the JDK's may come before the first.
#pragma once

#include "analysis/stacks.h"

namespace nmt::analysis {

// A Java method, where the others are native code.
bool is_java(const Frame& frame);

bool is_in_vm(const Frame& frame);

// The VM, the JDK's libraries and classes, zlib, and Netty's buffers: they all allocate on behalf of their callers.
bool is_java_platform(const Frame& frame);

bool has_java(const Stack& stack);

// The frame that says best what the memory is for. In a stack that is not a JVM's, that is the first.
Stack::const_iterator first_telling_frame(const Stack& stack);

}  // namespace nmt::analysis
