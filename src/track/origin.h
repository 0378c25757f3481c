// From the caller to the site: which stack asked, and in which category.
#pragma once

#include <optional>

#include "track/thread_state.h"

namespace nmt::track {

inline constinit thread_local stack::Memo::Context t_scope = 0;

// The category that this thread's code has asked for: zero, or its index plus one.
inline std::uint8_t current_scope() noexcept { return static_cast<std::uint8_t>(t_scope >> 56); }
// Returns the one before.
inline std::uint8_t enter_scope(std::uint8_t scope) noexcept {
  const std::uint8_t outer = current_scope();
  t_scope = stack::Memo::Context{scope} << 56;
  return outer;
}

class Scope {
 public:
  explicit Scope(record::Category category) noexcept : outer_(enter_scope(value_of(category))) {}
  ~Scope() { enter_scope(outer_); }
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

  static std::uint8_t value_of(record::Category category) noexcept {
    return static_cast<std::uint8_t>(record::index_of(category) + 1);
  }

 private:
  std::uint8_t outer_;
};

void start_origins() noexcept;

// The site of a block whose stack this thread has met before, or none.
[[gnu::always_inline]] inline record::SiteId recall_site(ThreadState& thread, const std::uintptr_t* frame) noexcept {
  return record::SiteId{thread.memo.find(frame, thread.place_mask, t_scope)};
}

// For when recall_site has no answer.
record::SiteId find_block_site(ThreadState& thread, const stack::Caller& caller) noexcept;

struct Origin {
  record::Ref<record::Node> stack;
  record::Category category;
  bool is_default;                 // neither a rule nor a scope chose the category
  std::uint32_t region_flags = 0;  // what a Runtime knows about a mapping
};
Origin find_origin(ThreadState& thread, const stack::Caller& caller, record::Source source) noexcept;

// Walks the whole stack at any level, into thread.frames.
void capture_stack(ThreadState& thread, const stack::Caller& caller) noexcept;

// A watched block is being freed: the loader's record of a library, or a Runtime's of some code.
void forget_library(const void* loader_entry) noexcept;

// From now on, an address in code may mean something else.
void forget_stacks() noexcept;

}  // namespace nmt::track
