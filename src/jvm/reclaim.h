// Room at a ceiling, found as java.nio's Bits.reserveMemory finds it: a dead buffer holds its memory until a collection
// has noticed it and its Cleaner has run. This is used outside the tracker, in a thread's native state.
#pragma once

#include <cstdint>

#include "base/shared.h"

namespace nmt::jvm {

// One refused request's wait. Threads take turns, so that one collection serves them all.
class Reclaim {
 public:
  Reclaim() noexcept;
  ~Reclaim();
  Reclaim(const Reclaim&) = delete;
  Reclaim& operator=(const Reclaim&) = delete;

  // Call before each new attempt. False when that attempt is to be the last, after about half a second in all.
  bool make_room() noexcept;

 private:
  std::uint32_t turn_ = 0;
  int attempts_ = 0;
  bool is_hopeless_ = false;
};

// True from a collection until another thread next allocates, and so may have taken the room that it made.
inline constinit bool g_room_is_untouched = false;

inline void note_direct_allocation() noexcept {
  if (shared::load(g_room_is_untouched)) [[unlikely]]
    shared::store(g_room_is_untouched, false);
}

}  // namespace nmt::jvm
