#pragma once

#include <string>

#include "heap/runtime/vm.h"

namespace nmt::heap {

// Writes the live objects in the hprof format, where HeapDumpPath says, and returns the file's name. Like the JVM, it
// leaves an existing file alone. Throws std::system_error.
std::string write_heap_dump(Vm& vm);

}  // namespace nmt::heap
