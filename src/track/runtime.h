// Where a language runtime with generated code and memory of its own, such as a JVM, tells the tracker what it knows.
// All of it is called inside the tracker, so none of it may allocate or wait for the runtime.
#pragma once

#include <optional>

#include "track/mappings.h"
#include "track/origin.h"

namespace nmt::track {

struct Runtime {
  // Stands in for Walker::walk, and may add frames of its own. Source::none asks for the whole stack at any level.
  // Returns the built-in category, where it knows better than the tracker.
  std::optional<record::Category> (*walk)(stack::Walker&, stack::Trace&, record::Source) noexcept;

  // Before and after each mmap, with no lock held. The stack is still in the thread's trace.
  void (*place_mapping)(ThreadState&, const MapRequest&, Origin&) noexcept;
  void (*on_mapped)(const MapRequest&, std::uintptr_t start) noexcept;

  // A ceiling is about to refuse this thread. True if it will ask again, and then nothing is counted or reported.
  bool (*will_ask_again)(record::Category) noexcept;

  // What this thread's request must leave free under the total's ceiling, for the runtime to make room with.
  std::int64_t (*room_to_leave)(record::Category) noexcept;

  // The errno by which it is to hear that a ceiling has refused to commit part of a mapping.
  int (*error_for_refusal)(record::Category) noexcept;

  // At forget_stacks(), as when a block with the state kWatched is freed.
  void (*on_forgetting)() noexcept;
};

// Sees each module that a stack passes through, on the side stack, and may set g_runtime.
using RecogniseRuntime = void (*)(stack::Module&) noexcept;
inline constinit RecogniseRuntime g_recognise_runtime = nullptr;
inline constinit const Runtime* g_runtime = nullptr;

inline const Runtime* runtime() noexcept { return shared::load(g_runtime); }

}  // namespace nmt::track
