// What the host prints when a request passes a ceiling.
#pragma once

#include "track/thread_state.h"

namespace nmt::track {

struct Breach {
  std::size_t account;  // a category's index, or kMaxCategories for the total
  record::Ceiling ceiling;
  std::int64_t held;
  std::int64_t asked;
  std::int64_t kept_free = 0;
};

// The first breach of a ceiling gets the stacks, later ones a line now and then. Does not return under Action::abort.
void report_limit(ThreadState& thread, const stack::Caller& caller, const Breach& breach) noexcept;

}  // namespace nmt::track
